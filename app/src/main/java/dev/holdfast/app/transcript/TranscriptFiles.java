package dev.holdfast.app.transcript;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files that were named, and the JSON files in the folders that were named. */
public record TranscriptFiles(List<Path> files) {
  private static final Pattern EXTENSION = Pattern.compile("(?i)[^.].*\\.(json|jsonl|ndjson)");

  public static TranscriptFiles under(List<Path> paths) {
    List<Path> files = new ArrayList<>();
    for (Path path : paths) {
      if (!Files.isReadable(path)) {
        throw new IllegalArgumentException(
            path + (Files.exists(path) ? " cannot be read" : " does not exist"));
      }
      List<Path> found = Files.isDirectory(path) ? inFolder(path) : List.of(path);
      if (found.isEmpty()) {
        throw new IllegalArgumentException(path + " holds no .json or .jsonl file");
      }
      files.addAll(found);
    }
    return new TranscriptFiles(files);
  }

  public long bytes() {
    return files.stream().mapToLong(file -> file.toFile().length()).sum();
  }

  private static List<Path> inFolder(Path folder) {
    try (Stream<Path> all = Files.walk(folder, java.nio.file.FileVisitOption.FOLLOW_LINKS)) {
      return all.filter(file ->
              Files.isRegularFile(file)
                  && EXTENSION.matcher(String.valueOf(file.getFileName())).matches())
          .sorted()
          .toList();
    } catch (IOException | UncheckedIOException e) {
      throw new IllegalArgumentException(folder + " cannot be read: " + e.getMessage(), e);
    }
  }
}
