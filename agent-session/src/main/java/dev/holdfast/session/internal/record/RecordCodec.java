package dev.holdfast.session.internal.record;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import dev.holdfast.session.Failure;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.Mappers;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bytes of a record. */
public final class RecordCodec {
  /** A smaller record would gain little, and stays readable with plain SQL. */
  private static final int COMPRESSED_FROM_BYTES = 1024;

  private static final TypeReference<List<Entry>> ENTRIES = new TypeReference<>() {};
  private static final ObjectWriter WRITER = Mappers.OWN.writerFor(ENTRIES);
  private static final ObjectReader READER = Mappers.OWN.readerFor(ENTRIES);

  private RecordCodec() {}

  public static byte[] encode(List<Entry> entries) {
    byte[] json = Mappers.write(WRITER, entries);
    return json.length < COMPRESSED_FROM_BYTES ? json : Compression.deflate(json);
  }

  public static List<Entry> decode(byte[] bytes) {
    return Mappers.read(READER, Compression.open(bytes));
  }

  public static JsonNode toTree(Entry entry) {
    return Mappers.<JsonNode>read(
            Mappers.OWN.readerFor(JsonNode.class), Mappers.write(WRITER, List.of(entry)))
        .get(0);
  }

  /** For one of Holdfast's own types, such as a failure. */
  public static Json write(Object own) {
    return Json.own(Mappers.write(Mappers.OWN.writer(), own));
  }

  public static <T> T read(byte[] json, Class<T> own) {
    return Mappers.read(Mappers.OWN.readerFor(own), json);
  }

  public static Failure readFailure(Json failure) {
    return read(failure.read(), Failure.class);
  }

  public static @Nullable Failure readFailureIfAny(@Nullable Json failure) {
    return failure == null ? null : readFailure(failure);
  }
}
