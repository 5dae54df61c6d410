package dev.holdfast.session.archive;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.session.StateView;
import dev.holdfast.session.TokenTotals;
import java.util.List;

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
    ObjectNode json = com.fasterxml.jackson.databind.node.JsonNodeFactory.instance.objectNode();
    ObjectNode values = json.putObject("values");
    state.keys().forEach(key -> values.set(key, state.get(key, JsonNode.class).orElse(null)));
    ObjectNode lists = json.putObject("lists");
    state
        .listNames()
        .forEach(name -> lists.putArray(name).addAll(state.list(name, JsonNode.class)));
    return json;
  }
}
