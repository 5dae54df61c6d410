package dev.holdfast.session.internal.mcp;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads server-sent events, through any number of responses. */
final class EventStream {
  private final Consumer<Text> messages;
  private @Nullable String lastId;
  private Duration retry = Duration.ofSeconds(1);

  EventStream(Consumer<Text> messages) {
    this.messages = messages;
  }

  /** Returns when the stream ends or breaks, or {@code done} holds. */
  void read(InputStream in, BooleanSupplier done) {
    StringBuilder data = new StringBuilder();
    boolean whole = true;
    String id = lastId;
    try {
      for (Text text = Text.line(in);
          text != null;
          text = done.getAsBoolean() ? null : Text.line(in)) {
        String line = text.content().stripTrailing();
        if (line.isEmpty()) {
          messages.accept(new Text(data.toString(), whole));
          lastId = id;
          data.setLength(0);
          whole = true;
        } else if (line.startsWith("data:")) {
          whole &= text.isWhole() && data.length() < Text.MAX_BYTES;
          data.append(
              data.length() < Text.MAX_BYTES ? line.substring("data:".length()) + "\n" : "");
        } else if (line.startsWith("id:")) {
          id = line.substring("id:".length()).strip();
        } else if (line.matches("retry: ?\\d{1,9}")) {
          retry = Duration.ofMillis(Long.parseLong(line.replaceAll("\\D", "")));
        }
      }
    } catch (IOException e) {
      Connection.LOG.debug("A stream of events broke", e);
    }
  }

  @Nullable String lastId() {
    return lastId;
  }

  /** How long the server wants to be left alone, before a stream is resumed. */
  Duration retry() {
    return retry;
  }
}
