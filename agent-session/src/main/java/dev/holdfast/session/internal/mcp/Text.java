package dev.holdfast.session.internal.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * A line or a body from a server. Of one that is too long, {@code content} is the two ends, where
 * its id is.
 */
record Text(String content, boolean isWhole) {
  static final int MAX_BYTES = 16 << 20;

  private static final int END_BYTES = 1_024;

  /** Null at the end of the stream. */
  static @Nullable Text line(InputStream in) throws IOException {
    return read(in, '\n');
  }

  static Text all(InputStream in) throws IOException {
    return requireNonNullElse(read(in, -1), new Text("", true));
  }

  /** {@code in} must support marks. */
  private static @Nullable Text read(InputStream in, int delimiter) throws IOException {
    ByteArrayOutputStream kept = new ByteArrayOutputStream();
    byte[] buffer = new byte[8_192];
    boolean whole = true;
    boolean ended = false;
    while (!ended) {
      in.mark(buffer.length);
      int read = in.read(buffer);
      if (read < 0 && kept.size() == 0) {
        return null;
      }
      int length = 0;
      while (length < read && (buffer[length] & 0xff) != delimiter) {
        length++;
      }
      ended = length != read;
      if (length < read) {
        in.reset();
        in.skipNBytes(length + 1L);
      }
      kept.write(buffer, 0, length);
      if (kept.size() > MAX_BYTES || (ended && !whole)) {
        byte[] bytes = kept.toByteArray();
        kept.reset();
        kept.write(bytes, 0, END_BYTES);
        kept.write(bytes, bytes.length - END_BYTES, END_BYTES);
        whole = false;
      }
    }
    return new Text(kept.toString(UTF_8), whole);
  }
}
