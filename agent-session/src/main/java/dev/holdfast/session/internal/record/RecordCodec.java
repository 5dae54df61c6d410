package dev.holdfast.session.internal.record;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import dev.holdfast.session.internal.json.Mappers;
import java.util.List;

/** The bytes of a record. */
public final class RecordCodec {
  private static final TypeReference<List<Entry>> ENTRIES = new TypeReference<>() {};
  private static final ObjectWriter WRITER = Mappers.OWN.writerFor(ENTRIES);
  private static final ObjectReader READER = Mappers.OWN.readerFor(ENTRIES);

  private RecordCodec() {}

  public static byte[] encode(List<Entry> entries) {
    return Mappers.write(WRITER, entries);
  }

  public static List<Entry> decode(byte[] bytes) {
    return Mappers.read(READER, bytes);
  }

  public static JsonNode toTree(Entry entry) {
    return Mappers.<JsonNode>read(Mappers.OWN.readerFor(JsonNode.class), encode(List.of(entry)))
        .get(0);
  }
}
