package dev.holdfast.session.internal.json;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.util.JsonGeneratorDecorator;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.session.internal.failure.Causes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;

/** The Jackson settings under which all that can be written can be read back. */
public final class Mappers {
  /** How deeply a user's value may nest. */
  public static final int MAX_DEPTH = 500;

  /** A pool with no bound would keep all that a burst of turns has made. */
  private static final int POOLED_BUFFERS = 32;

  /** For Holdfast's own records and messages, which hold users' values as {@link Json}. */
  public static final ObjectMapper OWN =
      builder((factory, generator) -> generator)
          .defaultPropertyInclusion(
              JsonInclude.Value.construct(
                  JsonInclude.Include.NON_NULL, JsonInclude.Include.NON_NULL))
          .build();

  private Mappers() {}

  static JsonMapper.Builder builder(JsonGeneratorDecorator generators) {
    JsonFactory factory =
        JsonFactory.builder()
            .addDecorator(generators)
            // Turns keep nothing on their threads, so buffers kept there would be made anew for
            // each.
            .recyclerPool(JsonRecyclerPools.newBoundedPool(POOLED_BUFFERS))
            .streamReadConstraints(
                StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNameLength(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .maxNestingDepth(2 * MAX_DEPTH)
                    .build())
            .streamWriteConstraints(
                StreamWriteConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
            .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
            .enable(StreamReadFeature.USE_FAST_BIG_NUMBER_PARSER)
            .build();
    return JsonMapper.builder(factory)
        .enable(JsonNodeFeature.USE_BIG_DECIMAL_FOR_FLOATS)
        .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
        .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
        .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
  }

  public static byte[] write(ObjectWriter writer, Object value) {
    ByteArrayOutputStream out = new ByteArrayOutputStream(1024);
    try {
      writer.writeValue(out, value);
    } catch (IOException e) {
      throw flipIn(e).orElseThrow(() -> new UncheckedIOException(e));
    }
    return out.toByteArray();
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // The reader holds the type.
  public static <T> T read(ObjectReader reader, byte[] bytes) {
    try {
      String text = HalfPairs.toText(bytes);
      return reader.withAttribute(Json.class, text).readValue(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The flip, if that is what a serializer or an actor wrapped in its own exception. */
  public static Optional<BitFlipException> flipIn(Throwable thrown) {
    return Causes.find(thrown, BitFlipException.class);
  }
}
