package dev.holdfast.session.internal.json;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.session.Approval;
import dev.holdfast.session.JsonValues;
import dev.holdfast.session.SessionException;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Maps users' values to JSON and back. It refuses a value that would not come back as it went, and
 * JSON that would be read as something else. Each {@code what} names the value in an error.
 */
public final class ValueCodec implements JsonValues {
  /** A step's input above this size is recorded as its digest. */
  private static final int INLINE_INPUT_BYTES = 256;

  /** The types that read JSON as it is, or fail. */
  private static final Set<Type> EXACT =
      Set.of(String.class, JsonNode.class, Object.class, byte[].class, Approval.class);

  /** A list that knows a digest of its content without reading it. */
  public interface Digested {
    String digest();
  }

  private final ObjectMapper mapper;
  private final ObjectWriter values;
  private final ObjectWriter arguments;
  private final ObjectWriter untypedArguments;
  private final ObjectWriter stepInputs;
  private final ObjectWriter allProperties;
  private final Shapes shapes;
  private final RoundTrip roundTrip;
  private final int maxBytes;

  public ValueCodec(List<Module> modules, int maxBytes) {
    this.mapper = ValueMappers.typed(modules);
    this.values = mapper.writer();
    this.arguments = values.with(JsonNodeFeature.WRITE_PROPERTIES_SORTED);
    this.untypedArguments =
        ValueMappers.untyped(modules).writer().with(JsonNodeFeature.WRITE_PROPERTIES_SORTED);
    this.stepInputs = untypedArguments.withAttribute(Digested.class, true);
    this.allProperties = ValueMappers.complete(modules).writer();
    this.shapes = new Shapes(mapper);
    this.roundTrip = new RoundTrip(mapper, shapes);
    this.maxBytes = maxBytes;
  }

  /** A value that will be read back as {@code type}. */
  public Json encode(String what, @Nullable Object value, Type type) {
    byte[] bytes = limited(what, write(values, what, value));
    if (!(EXACT.contains(type) && Shapes.isPlain(value))) {
      JavaType declared = mapper.constructType(type);
      refuse(what, roundTrip.certainLoss(declared));
      try {
        refuse(what, roundTrip.loss(value, mapper.readValue(HalfPairs.toText(bytes), declared)));
      } catch (JsonProcessingException e) {
        refuse(what, Optional.of(roundTrip.unreadable(value, declared, e)));
      }
    }
    return Json.own(bytes);
  }

  /** A value with no declared type. Each object in it must come back as its own class. */
  public Json encode(String what, @Nullable Object value) {
    byte[] bytes = limited(what, write(values, what, value));
    refuse(what, roundTrip.lossWithin(value, true));
    return Json.own(bytes);
  }

  /** A value that its reader has a class of its own for, so it need only be written in full. */
  public Json encodeForReader(String what, @Nullable Object value) {
    byte[] bytes = limited(what, write(values, what, value));
    refuse(what, roundTrip.lossWithin(value, false));
    return Json.own(bytes);
  }

  /**
   * An effect's arguments, in which the order of a JSON tree's properties has no meaning either.
   */
  public Json encodeArguments(String name, @Nullable Object input) {
    String what = "The input of " + name;
    byte[] bytes = limited(what, write(arguments, what, input));
    refuse(what, roundTrip.lossWithin(input, false));
    return Json.own(bytes);
  }

  /** Whether {@code input} is, bit for bit, what {@code recorded} says. */
  public boolean matches(@Nullable Object input, Json recorded) {
    byte[] bytes = recorded.read();
    // A record of format r1 has no type ids inside a list or a map.
    return Arrays.equals(write(arguments, "An input", input), bytes)
        || Arrays.equals(write(untypedArguments, "An input", input), bytes);
  }

  /**
   * Whether the class of {@code input}, which may have gained or lost a field, reads {@code
   * recorded} as that input.
   */
  public boolean readsAs(Json recorded, @Nullable Object input) {
    try {
      return input != null
          && shapes.of(input.getClass()).bean()
          && matches(
              input, Json.own(write(arguments, "An input", decode(recorded, input.getClass()))));
    } catch (IllegalArgumentException misfit) {
      return false;
    }
  }

  /** Only ever compared with itself. */
  public Json encodeStepInput(String name, @Nullable Object input) {
    byte[] bytes = write(stepInputs, name, input);
    return bytes.length <= INLINE_INPUT_BYTES
        ? Json.own(bytes)
        : Json.ofText("sha256:" + Hash.of(bytes));
  }

  /** Refuses a type of which no value could come back, before there is one. */
  public void checkType(String what, Type type) {
    if (!EXACT.contains(type)) {
      JavaType declared = mapper.constructType(type);
      refuse(what, roundTrip.certainLoss(declared).or(() -> roundTrip.lacksCreator(declared)));
    }
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // Callers hold the type beside its token.
  public <T> T decode(Json json, Type type) {
    return decode(json.read(), type);
  }

  /** Decodes verified bytes. An error quotes no values. */
  @SuppressWarnings("TypeParameterUnusedInFormals") // Callers hold the type beside its token.
  public <T> T decode(byte[] bytes, Type type) {
    T value;
    try {
      value = mapper.readValue(HalfPairs.toText(bytes), mapper.constructType(type));
    } catch (JsonProcessingException e) {
      throw misfit(type, detail(e));
    }
    checkMeaning(bytes, value, type);
    return value;
  }

  @Override
  public @Nullable Object read(JsonNode json, Type type) {
    try {
      byte[] bytes = Mappers.write(Mappers.OWN.writer(), json);
      Object value =
          mapper
              .readerFor(mapper.constructType(type))
              .with(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
              .readValue(HalfPairs.toText(bytes));
      checkMeaning(bytes, value, type);
      return value;
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(e.getOriginalMessage(), e);
    }
  }

  @Override
  public JsonNode write(@Nullable Object value) {
    return tree(write(values, "The value", value));
  }

  private void checkMeaning(byte[] given, @Nullable Object value, Type type) {
    if (EXACT.contains(type)) {
      return;
    }
    Optional<String> change = roundTrip.certainLoss(mapper.constructType(type));
    if (change.isEmpty() && !Arrays.equals(given, write(values, "The value", value))) {
      change = Meaning.change(tree(given), value, allProperties, shapes);
    }
    if (change.isPresent()) {
      throw misfit(type, ": " + change.get());
    }
  }

  private static IllegalArgumentException misfit(Type type, String detail) {
    return new IllegalArgumentException("The JSON does not fit " + type.getTypeName() + detail);
  }

  /** Jackson's own message, and a map's key in its path, can quote the value. */
  static String detail(JsonProcessingException e) {
    if (e instanceof com.fasterxml.jackson.databind.exc.InvalidDefinitionException definition) {
      return ": " + definition.getOriginalMessage();
    }
    return e instanceof JsonMappingException mapping && !mapping.getPath().isEmpty()
        ? mapping.getPath().stream()
            .map(link ->
                link.getFrom() instanceof Map<?, ?> ? "a map's entry" : link.getDescription())
            .collect(Collectors.joining("->", " at ", ""))
        : "";
  }

  private static void refuse(String what, Optional<String> loss) {
    if (loss.isPresent()) {
      throw new IllegalArgumentException(
          what + " would not come back from JSON as it is: " + loss.get());
    }
  }

  private static JsonNode tree(byte[] bytes) {
    return Mappers.read(Mappers.OWN.readerFor(JsonNode.class), bytes);
  }

  private byte[] limited(String what, byte[] bytes) {
    if (bytes.length > maxBytes) {
      throw new SessionException.TooLarge(
          what
              + " is too large: "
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
          .orElseThrow(() ->
              new IllegalArgumentException(
                  what + " cannot be written as JSON: " + e.getOriginalMessage()));
    }
  }
}
