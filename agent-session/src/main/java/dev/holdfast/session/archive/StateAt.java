package dev.holdfast.session.archive;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.POJONode;
import dev.holdfast.session.StateView;
import dev.holdfast.session.TokenTotals;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * A session after one of its records.
 *
 * @param turns how many turns had ended
 * @param state the state after the last of those
 * @param snapshotSequence the snapshot that the fold began from; 0 if it began from the first
 *     record
 */
public record StateAt(
    long sequence,
    long turns,
    StateView state,
    List<PendingCall> pending,
    long snapshotSequence,
    TokenTotals tokens) {
  /** The values and lists as one JSON object. */
  public ObjectNode toJson() {
    return toJson(Supplier::get);
  }

  /**
   * The same, only to be written out. Each value is read as it is written, so a large state is not
   * held twice.
   */
  public ObjectNode toStreamedJson() {
    return toJson(value -> new POJONode(new Deferred(value)));
  }

  private ObjectNode toJson(Function<Supplier<JsonNode>, JsonNode> reading) {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    ObjectNode values = json.putObject("values");
    for (String key : state.keys()) {
      values.set(
          key, reading.apply(() -> state.get(key, JsonNode.class).orElse(NullNode.instance)));
    }
    ObjectNode lists = json.putObject("lists");
    for (String name : state.listNames()) {
      List<JsonNode> list = state.list(name, JsonNode.class);
      ArrayNode elements = lists.putArray(name);
      IntStream.range(0, list.size())
          .forEach(index -> elements.add(reading.apply(() -> list.get(index))));
    }
    return json;
  }

  record Deferred(Supplier<JsonNode> value) {
    @JsonValue
    JsonNode read() {
      return value.get();
    }
  }
}
