package dev.holdfast.operator.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** Files that ship in the jar. */
public final class Bundled {
  private Bundled() {}

  public static String text(String name) {
    try (InputStream file =
        requireNonNull(Bundled.class.getResourceAsStream("/holdfast/" + name), name)) {
      return new String(file.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
