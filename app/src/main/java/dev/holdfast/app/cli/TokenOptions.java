package dev.holdfast.app.cli;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import picocli.CommandLine.Option;

/** Where a node's token comes from. Never from an argument, which other users can see. */
final class TokenOptions {
  private static final String VARIABLE = "HOLDFAST_TOKEN";

  @Option(
      names = "--token-file",
      paramLabel = "FILE",
      description =
          "Holds the node's token, unless HOLDFAST_TOKEN is set. Default: holdfast-token.")
  private Path file = Path.of("holdfast-token");

  String source() {
    return System.getenv(VARIABLE) != null ? VARIABLE : file.toAbsolutePath().toString();
  }

  String read() {
    String given = System.getenv(VARIABLE);
    try {
      return (given != null ? given : Files.readString(file)).strip();
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "Set "
              + VARIABLE
              + " to the node's token, or name its file with --token-file: "
              + file
              + " cannot be read",
          e);
    }
  }

  String readOrCreate() {
    if (System.getenv(VARIABLE) == null && !Files.exists(file)) {
      try {
        create();
      } catch (IOException e) {
        throw new IllegalArgumentException(
            "Set "
                + VARIABLE
                + ", or name another file with --token-file: "
                + file
                + " cannot be created",
            e);
      }
    }
    return read();
  }

  private void create() throws IOException {
    byte[] random = new byte[24];
    new SecureRandom().nextBytes(random);
    // A temporary file is its owner's alone, and a crash cannot leave half a token under the real
    // name.
    Path draft = Files.createTempFile(file.toAbsolutePath().getParent(), ".token", "");
    try {
      publish(Files.writeString(draft, HexFormat.of().formatHex(random) + "\n"));
    } catch (FileAlreadyExistsException expected) {
      // Another node has just created it, and its token serves both.
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  /** A link never replaces a file. A move may, so it is only for file systems without links. */
  private void publish(Path draft) throws IOException {
    try {
      Files.createLink(file, draft);
    } catch (FileAlreadyExistsException e) {
      throw e;
    } catch (FileSystemException | UnsupportedOperationException e) {
      Files.move(draft, file);
    }
  }
}
