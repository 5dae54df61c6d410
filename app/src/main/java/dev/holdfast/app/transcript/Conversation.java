package dev.holdfast.app.transcript;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.session.SessionId;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A recorded conversation whose shape has been checked. Properties are sorted, so that the order in
 * which a file had them is no part of its content.
 *
 * @param fields everything in the record but its messages, such as Anthropic's {@code system}
 * @param digest a SHA-256 of the whole record
 */
record Conversation(SessionId id, ObjectNode fields, List<Message> messages, String digest) {
  /** Leaves room for what a turn's request adds to a message. */
  private static final int MAX_MESSAGE_BYTES = (8 << 20) - 1024;

  /**
   * Throws {@link IllegalArgumentException}, naming the cause, for a record that is not a
   * conversation.
   */
  static Conversation of(JsonNode record) {
    if (!record.isObject() || !record.path("messages").isArray()) {
      throw new IllegalArgumentException(
          record.has("messages")
              ? "messages is not an array"
              : "expected an object with a messages array, but found " + describe(record));
    }
    ObjectNode fields = (ObjectNode) sorted(record);
    String digest = Hash.of(bytes(fields)).toString();
    List<Message> messages = new ArrayList<>();
    for (JsonNode message : fields.remove("messages")) {
      try {
        messages.add(Message.of(limited(message)));
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            "message " + (messages.size() + 1) + " " + e.getMessage(), e);
      }
    }
    JsonNode id = fields.path("id");
    if (!id.isMissingNode() && !id.isNull() && !id.isTextual() && !id.isIntegralNumber()) {
      throw new IllegalArgumentException("id is neither a string nor a whole number");
    }
    String name = fields.hasNonNull("id") ? id.asText() : "sha256-" + digest.substring(0, 16);
    if (bytes(fields).length > MAX_MESSAGE_BYTES) {
      throw new IllegalArgumentException("the fields beside messages are over the limit of 8 MiB");
    }
    return new Conversation(new SessionId(Playback.AGENT, name), fields, messages, digest);
  }

  /**
   * Where each turn starts. A user's message opens one; all that precedes the first belongs to the
   * first.
   */
  List<Integer> turnStarts() {
    List<Integer> starts = new ArrayList<>(List.of(0));
    boolean opened = false;
    for (int i = 0; i < messages.size(); i++) {
      if (messages.get(i).opensTurn() && opened) {
        starts.add(i);
      }
      opened |= messages.get(i).opensTurn() || messages.get(i).isReply();
    }
    return starts;
  }

  private static JsonNode limited(JsonNode message) {
    int size = bytes(message).length;
    if (size > MAX_MESSAGE_BYTES) {
      throw new IllegalArgumentException("is " + size + " bytes, over the limit of 8 MiB");
    }
    return message;
  }

  private static String describe(JsonNode record) {
    return record.isObject()
        ? "one with "
            + (record.isEmpty()
                ? "no fields"
                : record
                    .propertyStream()
                    .map(Map.Entry::getKey)
                    .limit(5)
                    .collect(Collectors.joining(", ")))
        : "a value of type " + record.getNodeType().name().toLowerCase(Locale.ROOT);
  }

  private static JsonNode sorted(JsonNode value) {
    if (value.isArray()) {
      return JsonNodeFactory.instance
          .arrayNode()
          .addAll(value.valueStream().map(Conversation::sorted).toList());
    }
    if (!value.isObject()) {
      return value;
    }
    ObjectNode object = JsonNodeFactory.instance.objectNode();
    value
        .propertyStream()
        .sorted(Map.Entry.comparingByKey())
        .forEach(property -> object.set(property.getKey(), sorted(property.getValue())));
    return object;
  }

  private static byte[] bytes(JsonNode value) {
    try {
      return Views.JSON.writeValueAsBytes(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
