package dev.holdfast.session.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import dev.holdfast.guard.memory.GuardedBytes;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One JSON value as guarded UTF-8. Inside a record it is written and read back byte for byte. */
@JsonSerialize(using = Json.Writer.class)
@JsonDeserialize(using = Json.Reader.class)
public final class Json {
  /** The name of these bytes in a receipt. */
  public static final String REGION = "pending values";

  private final GuardedBytes bytes;

  private Json(byte[] bytes) {
    this.bytes = GuardedBytes.own(bytes);
  }

  /** Takes over {@code bytes}, which must be one JSON value. */
  public static Json own(byte[] bytes) {
    return new Json(bytes);
  }

  public static Json ofNull() {
    return new Json("null".getBytes(UTF_8));
  }

  /** A string that needs no escaping, such as a hash. */
  public static Json ofText(String plain) {
    return new Json(('"' + plain + '"').getBytes(UTF_8));
  }

  /** A verified copy. */
  public byte[] read() {
    return bytes.read(REGION);
  }

  /** Undoes {@link #ofText}. */
  public String asText() {
    byte[] quoted = read();
    return new String(quoted, 1, quoted.length - 2, UTF_8);
  }

  public int size() {
    return bytes.size();
  }

  public boolean sameAs(Json other) {
    return size() == other.size() && Arrays.equals(read(), other.read());
  }

  /** Only the size, since messages that hold values can reach a log. */
  @Override
  public String toString() {
    return size() + " bytes of JSON";
  }

  static final class Writer extends JsonSerializer<Json> {
    @Override
    public void serialize(Json value, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      // The generator writes the separator, and the bytes go straight past it.
      out.writeRawValue("");
      out.flush();
      ((OutputStream) out.getOutputTarget()).write(value.read());
    }
  }

  static final class Reader extends JsonDeserializer<Json> {
    @Override
    public Json deserialize(JsonParser in, DeserializationContext context) throws IOException {
      int start = (int) in.currentTokenLocation().getCharOffset();
      in.skipChildren();
      in.finishToken();
      return new Json(
          HalfPairs.toBytes(
              ((String) context.getAttribute(Json.class))
                  .substring(start, (int) in.currentLocation().getCharOffset())));
    }

    @Override
    public Json getNullValue(DeserializationContext context) {
      return ofNull();
    }

    @Override
    public @Nullable Object getAbsentValue(DeserializationContext context) {
      return null;
    }
  }
}
