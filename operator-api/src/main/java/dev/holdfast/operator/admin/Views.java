package dev.holdfast.operator.admin;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.EnumNamingStrategies;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.holdfast.guard.receipt.Evidence;
import dev.holdfast.session.SessionId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.HexFormat;
import java.util.function.Consumer;

/**
 * The JSON form of what an admin gives: ids as {@code agent/name}, enums in lower case, times in
 * ISO 8601.
 */
public final class Views {
  public static final ObjectMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                  .build())
          .addModules(
              new JavaTimeModule(),
              new SimpleModule().addSerializer(SessionId.class, ToStringSerializer.instance))
          .addMixIn(SessionId.class, SessionIdForm.class)
          .addMixIn(Evidence.class, EvidenceForm.class)
          .enumNamingStrategy(EnumNamingStrategies.KEBAB_CASE)
          .enable(JsonNodeFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .disable(
              SerializationFeature.WRITE_DATES_AS_TIMESTAMPS,
              SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
          .build();

  private Views() {}

  /** One line of JSON that is safe to print. */
  public static String line(Object value) {
    StringBuilder line = new StringBuilder();
    write(JSON.writer(), value, line::append);
    return line.toString();
  }

  /**
   * JSON that is safe to print, and a line's end, handed over a few thousand characters at a time.
   */
  public static void writeLine(ObjectWriter json, Object value, Consumer<String> pieces) {
    write(json, value, pieces);
    pieces.accept("\n");
  }

  private static void write(ObjectWriter json, Object value, Consumer<String> pieces) {
    Writer escaping =
        new Writer() {
          @Override
          public void write(char[] chars, int offset, int length) {
            // Only the layout has line breaks: Jackson has escaped those in strings.
            pieces.accept(escaped(new String(chars, offset, length), "\r\n"));
          }

          @Override
          public void flush() {}

          @Override
          public void close() {}
        };
    try {
      json.writeValue(escaping, value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** {@code text} with each control character as a JSON escape. */
  public static String printable(String text) {
    return escaped(text, "");
  }

  // A loop, since a regular expression took half the time of a large answer.
  private static String escaped(String text, String allowed) {
    StringBuilder safe = new StringBuilder();
    int copied = 0;
    for (int at = 0; at < text.length(); ) {
      int c = text.codePointAt(at);
      if (isUnsafe(c) && allowed.indexOf(c) < 0) {
        safe.append(text, copied, at).append("\\u").append(HexFormat.of().toHexDigits((char) c));
        copied = at + 1;
      }
      at += Character.charCount(c);
    }
    return copied == 0 ? text : safe.append(text, copied, text.length()).toString();
  }

  /** What a terminal would act on, what reorders text, and what UTF-8 cannot hold. */
  private static boolean isUnsafe(int c) {
    return Character.isISOControl(c)
        || (c >= 0x202A && c <= 0x202E)
        || (c >= 0x2066 && c <= 0x2069)
        || (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE);
  }

  private abstract static class SessionIdForm {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    @SuppressWarnings("unused") // Jackson reads only the annotation.
    static SessionId parse(String text) {
      return SessionId.parse(text);
    }
  }

  private abstract static class EvidenceForm {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    @SuppressWarnings("unused") // Jackson reads only the annotation.
    EvidenceForm(byte[] bytes) {}

    @JsonValue
    abstract byte[] bytes();
  }
}
