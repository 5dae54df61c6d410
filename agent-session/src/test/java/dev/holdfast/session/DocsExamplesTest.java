package dev.holdfast.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Keeps the manual's examples compiled: each Java block must be an excerpt of a source file of this
 * build.
 */
class DocsExamplesTest {
  private static final Path ROOT = Path.of("..").toAbsolutePath().normalize();
  private static final Pattern BLOCK = Pattern.compile("(?ms)^\\s*```java\\s*$(.*?)^\\s*```\\s*$");

  @Test
  void everyJavaBlockIsAnExcerptOfCompiledSource() throws IOException {
    List<String> sources = new ArrayList<>();
    for (Path module : files(ROOT, 2, "")) {
      for (Path source : files(module.resolve("src"), Integer.MAX_VALUE, ".java")) {
        sources.add(lines(Files.readString(source)));
      }
    }
    List<Path> pages = new ArrayList<>(files(ROOT, 1, "README.md"));
    pages.addAll(files(ROOT.resolve("docs"), Integer.MAX_VALUE, ".md"));
    List<String> strays = new ArrayList<>();
    for (Path page : pages) {
      strays(Files.readString(page), sources)
          .forEach(block -> strays.add(ROOT.relativize(page) + ":" + block));
    }
    assertThat(pages).isNotEmpty();
    assertThat(strays)
        .as("Java blocks that match no consecutive lines of any source file")
        .isEmpty();
  }

  @Test
  void onlyIndentationAndBlankLinesMayDiffer() {
    List<String> sources = List.of(lines("class A {\n  int a;\n\n  int b;\n  int c;\n}"));
    assertThat(strays("```java\nint a;\nint b;\n```", sources)).isEmpty();
    assertThat(strays("```java\nint a;\nint c;\n```\ntext\n```java\nnt a;\n```", sources))
        .hasSize(2);
  }

  private static List<String> strays(String page, List<String> sources) {
    return BLOCK
        .matcher(page)
        .results()
        .map(block -> lines(block.group(1)))
        .filter(block -> sources.stream().noneMatch(source -> source.contains(block)))
        .toList();
  }

  private static String lines(String text) {
    return text.lines()
        .map(String::strip)
        .filter(line -> !line.isEmpty())
        .collect(Collectors.joining("\n", "\n", "\n"));
  }

  private static List<Path> files(Path folder, int depth, String ending) throws IOException {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> found = Files.walk(folder, depth)) {
      return found.filter(path -> path.toString().endsWith(ending)).toList();
    }
  }
}
