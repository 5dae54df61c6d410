package dev.holdfast.session.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.session.SessionException;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Maps users' values to JSON so that equal values give equal bytes in every JVM: properties, map
 * keys and set elements are sorted.
 */
public final class ValueCodec {
  /** A step's input above this size is recorded as its digest. */
  private static final int INLINE_INPUT_BYTES = 256;

  /** A list that knows a digest of its content without reading it. */
  public interface Digested {
    String digest();
  }

  private final ObjectMapper mapper;
  private final ObjectWriter values;
  private final ObjectWriter arguments;
  private final ObjectWriter stepInputs;
  private final int maxBytes;

  public ValueCodec(List<Module> modules, int maxBytes) {
    SimpleModule canonical =
        new SimpleModule("holdfast")
            .addSerializer(Set.class, new SortedElements())
            .addSerializer(Digested.class, new DigestOrElements());
    this.mapper =
        Mappers.builder(CheckedRawValues::new)
            .addModules(new Jdk8Module(), new JavaTimeModule(), canonical)
            .addModules(modules)
            .enable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY)
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .disable(
                SerializationFeature.FAIL_ON_ORDER_MAP_BY_INCOMPARABLE_KEY,
                SerializationFeature.WRITE_DATES_AS_TIMESTAMPS,
                SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
            .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
            .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .build();
    this.values = mapper.writer();
    this.arguments = values.with(JsonNodeFeature.WRITE_PROPERTIES_SORTED);
    this.stepInputs = arguments.withAttribute(Digested.class, true);
    this.maxBytes = maxBytes;
  }

  /** {@code what} names the value in an error. */
  public Json encode(String what, @Nullable Object value) {
    return Json.own(limited(what, write(values, what, value)));
  }

  /**
   * An effect's arguments, in which the order of a JSON tree's properties has no meaning either.
   */
  public Json encodeArguments(String name, @Nullable Object input) {
    return Json.own(limited("The input of " + name, write(arguments, name, input)));
  }

  /** Whether {@code input} is, bit for bit, what {@code recorded} says. */
  public boolean matches(@Nullable Object input, Json recorded) {
    return Arrays.equals(write(arguments, "An input", input), recorded.read());
  }

  public Json encodeStepInput(String name, @Nullable Object input) {
    byte[] bytes = write(stepInputs, name, input);
    return bytes.length <= INLINE_INPUT_BYTES
        ? Json.own(bytes)
        : Json.ofText("sha256:" + Hash.of(bytes));
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // Callers hold the type beside its token.
  public <T> T decode(Json json, Type type) {
    return decode(json.read(), type);
  }

  /** Decodes verified bytes. */
  @SuppressWarnings("TypeParameterUnusedInFormals") // Callers hold the type beside its token.
  public <T> T decode(byte[] bytes, Type type) {
    try {
      return mapper.readValue(new String(bytes, UTF_8), mapper.constructType(type));
    } catch (IOException e) {
      // Jackson's own message can quote the value.
      String detail =
          e instanceof com.fasterxml.jackson.databind.exc.InvalidDefinitionException definition
              ? ": " + definition.getOriginalMessage()
              : e instanceof JsonMappingException mapping && !mapping.getPath().isEmpty()
                  ? " at " + mapping.getPathReference()
                  : "";
      throw new IllegalArgumentException("The JSON does not fit " + type.getTypeName() + detail);
    }
  }

  private byte[] limited(String what, byte[] bytes) {
    if (bytes.length > maxBytes) {
      throw new SessionException.TooLarge(
          what
              + " is "
              + bytes.length
              + " bytes as JSON, over the "
              + maxBytes
              + " of holdfast.sessions.max-value-size");
    }
    return bytes;
  }

  private static byte[] write(ObjectWriter writer, String what, @Nullable Object value) {
    try {
      return writer.writeValueAsBytes(value);
    } catch (JsonProcessingException e) {
      throw Mappers.flipIn(e)
          .orElseThrow(
              () ->
                  new IllegalArgumentException(
                      what + " cannot be written as JSON: " + e.getOriginalMessage()));
    }
  }

  private static void writeArray(
      Iterable<?> elements, JsonGenerator out, SerializerProvider provider) throws IOException {
    out.writeStartArray();
    for (Object element : elements) {
      provider.defaultSerializeValue(element, out);
    }
    out.writeEndArray();
  }

  private final class SortedElements extends JsonSerializer<Object> {
    @Override
    public void serialize(Object set, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      List<Map.Entry<byte[], Object>> sorted = new ArrayList<>();
      for (Object element : (Set<?>) set) {
        sorted.add(
            new java.util.AbstractMap.SimpleEntry<>(arguments.writeValueAsBytes(element), element));
      }
      sorted.sort(Map.Entry.comparingByKey(Arrays::compare));
      writeArray(sorted.stream().map(Map.Entry::getValue).toList(), out, provider);
    }
  }

  private static final class DigestOrElements extends JsonSerializer<Digested> {
    @Override
    public void serialize(Digested list, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      if (provider.getAttribute(Digested.class) != null) {
        out.writeString("list:" + list.digest());
      } else {
        writeArray((List<?>) list, out, provider);
      }
    }
  }
}
