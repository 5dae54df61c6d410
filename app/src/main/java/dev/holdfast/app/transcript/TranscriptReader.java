package dev.holdfast.app.transcript;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.holdfast.operator.admin.Views;
import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Streams the conversations of one file: JSON values one after another, or an array of them. */
final class TranscriptReader {
  private static final long MAX_RECORD_BYTES = 128 << 20;
  private static final int MAX_DEPTH = 400;

  private static final JsonFactory PARSERS =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
          .build();
  private static final ObjectReader TREES =
      Views.JSON.reader().without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  /** Hears what a file holds. {@code where} is {@code file:line}. */
  interface Listener {
    void conversation(Conversation conversation, String where, long bytesRead);

    void bad(String where, String cause);
  }

  private final Path file;
  private final Listener listener;
  private long offset;
  private long linesBefore;
  private long bytesRead;
  private long limit;
  private boolean sawAnything;

  TranscriptReader(Path file, Listener listener) {
    this.file = file;
    this.listener = listener;
  }

  void read() {
    try {
      for (long failedAt = readOn(); failedAt >= 0 && skipToNextRecord(failedAt); ) {
        failedAt = readOn();
      }
      if (!sawAnything) {
        listener.bad(file.toString(), "holds no conversation");
      }
    } catch (IOException e) {
      listener.bad(file.toString(), "cannot be read: " + e.getMessage());
    }
  }

  /** Reads to the end. Returns -1, or where the record began that has a syntax error. */
  private long readOn() throws IOException {
    bytesRead = offset;
    limit = bytesRead + MAX_RECORD_BYTES;
    JsonLocation start = null;
    boolean inArray = false;
    try (JsonParser parser = PARSERS.createParser(limited(openAtOffset()))) {
      while (parser.nextToken() != null) {
        start = parser.currentTokenLocation();
        inArray = parser.currentToken() == JsonToken.START_ARRAY;
        if (inArray) {
          readArray(parser);
        } else {
          accept(start, TREES.readTree(parser));
        }
        start = null;
        inArray = false;
      }
      return -1;
    } catch (JsonProcessingException e) {
      JsonLocation at =
          start != null && !inArray
              ? start
              : Objects.requireNonNullElse(e.getLocation(), JsonLocation.NA);
      JsonLocation exact = Objects.requireNonNullElse(e.getLocation(), at);
      sawAnything = true;
      listener.bad(
          where(at),
          "not valid JSON"
              + (exact.getLineNr() > 0
                  ? " at line "
                      + (linesBefore + exact.getLineNr())
                      + ", column "
                      + exact.getColumnNr()
                  : "")
              + ": "
              + e.getOriginalMessage()
                  .replaceAll(
                      "(?s)\\s*\\((for \\w+ starting|start marker) at \\[Source.*|, from `.*`",
                      ""));
      return inArray || !Files.isRegularFile(file) ? -1 : at.getByteOffset();
    }
  }

  /** An array of conversations, or the messages of one. */
  private void readArray(JsonParser parser) throws IOException {
    JsonLocation start = parser.currentTokenLocation();
    ArrayNode messages = Views.JSON.createArrayNode();
    for (boolean first = true; parser.nextToken() != JsonToken.END_ARRAY; first = false) {
      JsonLocation at = parser.currentTokenLocation();
      JsonNode element = TREES.readTree(parser);
      if (!messages.isEmpty() || (first && element.has("role") && !element.has("messages"))) {
        messages.add(element);
      } else {
        accept(at, element);
      }
    }
    if (!messages.isEmpty()) {
      accept(start, Views.JSON.createObjectNode().set("messages", messages));
    }
  }

  private void accept(JsonLocation at, JsonNode record) {
    sawAnything = true;
    limit = bytesRead + MAX_RECORD_BYTES;
    Conversation conversation;
    try {
      conversation = Conversation.of(record);
    } catch (IllegalArgumentException e) {
      listener.bad(where(at), String.valueOf(e.getMessage()));
      return;
    }
    listener.conversation(conversation, where(at), bytesRead);
  }

  /** Moves to the next line that starts with a brace, so that one bad line costs only itself. */
  private boolean skipToNextRecord(long failedAt) throws IOException {
    try (InputStream in = new BufferedInputStream(openAtOffset())) {
      int previous = 0;
      for (long at = 0, next = in.read();
          next >= 0;
          at++, previous = (int) next, next = in.read()) {
        if (at > failedAt && previous == '\n' && next == '{') {
          offset += at;
          return true;
        }
        linesBefore += next == '\n' ? 1 : 0;
      }
      return false;
    }
  }

  private InputStream openAtOffset() throws IOException {
    InputStream in = new FileInputStream(file.toFile());
    in.skipNBytes(offset);
    return in;
  }

  private InputStream limited(InputStream in) {
    return new FilterInputStream(in) {
      @Override
      public int read(byte[] buffer, int from, int length) throws IOException {
        if (bytesRead > limit) {
          throw new com.fasterxml.jackson.core.exc.StreamConstraintsException(
              "a conversation is over the limit of 128 MiB");
        }
        int read = super.read(buffer, from, length);
        bytesRead += Math.max(0, read);
        return read;
      }
    };
  }

  private String where(JsonLocation at) {
    return file + ":" + (linesBefore + Math.max(1, at.getLineNr()));
  }
}
