package dev.holdfast.session.internal.turn;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.Mappers;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** The first place at which two JSON values differ. */
record Difference(String pointer, String recorded, String actual) {
  private static final int MAX_SHOWN_CHARS = 500;

  static Difference between(Json recorded, Json actual) {
    return between("", tree(recorded), tree(actual));
  }

  private static Difference between(String pointer, JsonNode recorded, JsonNode actual) {
    if (recorded.isContainerNode() && recorded.getNodeType() == actual.getNodeType()) {
      Set<String> children = new LinkedHashSet<>();
      for (JsonNode side : List.of(recorded, actual)) {
        side.fieldNames().forEachRemaining(children::add);
        IntStream.range(0, side.isArray() ? side.size() : 0)
            .forEach(index -> children.add(Integer.toString(index)));
      }
      for (String name : children) {
        if (!child(recorded, name).equals(child(actual, name))) {
          return between(pointer + "/" + name, child(recorded, name), child(actual, name));
        }
      }
    }
    return new Difference(pointer, shown(recorded), shown(actual));
  }

  String where() {
    return pointer.isEmpty() ? "" : " at " + pointer;
  }

  private static JsonNode child(JsonNode parent, String name) {
    return parent.isArray() ? parent.path(Integer.parseInt(name)) : parent.path(name);
  }

  private static JsonNode tree(Json json) {
    return Mappers.read(Mappers.OWN.readerFor(JsonNode.class), json.read());
  }

  private static String shown(JsonNode value) {
    String text = value.toString();
    return text.length() <= MAX_SHOWN_CHARS ? text : text.substring(0, MAX_SHOWN_CHARS) + "...";
  }
}
