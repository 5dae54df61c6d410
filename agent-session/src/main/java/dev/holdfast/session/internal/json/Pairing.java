package dev.holdfast.session.internal.json;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/**
 * Pairs the elements of an array in some given JSON with those that its decoded value writes. A set
 * is written in an order of its own, so they are paired by the properties that both forms have.
 */
final class Pairing {
  private final Map<String, String> aliases = new HashMap<>();
  private final Set<String> shared = new HashSet<>();

  Pairing(JsonNode given, JsonNode understood, List<Shapes.Shape> shapes) {
    shapes.forEach(shape -> aliases.putAll(shape.aliases()));
    Set<String> others = new HashSet<>();
    addNames(given, shared);
    addNames(understood, others);
    shared.retainAll(others);
    shapes.forEach(shape -> shared.removeAll(shape.ignored()));
  }

  /** Elements that have no like are paired in their order. */
  List<Map.Entry<JsonNode, JsonNode>> of(JsonNode given, JsonNode understood) {
    Map<String, Queue<Integer>> byContent = new HashMap<>();
    for (int index = 0; index < understood.size(); index++) {
      byContent
          .computeIfAbsent(content(understood.get(index)), key -> new ArrayDeque<>())
          .add(index);
    }
    List<Map.Entry<JsonNode, JsonNode>> pairs = new ArrayList<>();
    Queue<JsonNode> unpaired = new ArrayDeque<>();
    BitSet taken = new BitSet();
    for (JsonNode element : given) {
      Queue<Integer> alike = byContent.get(content(element));
      if (alike == null || alike.isEmpty()) {
        unpaired.add(element);
      } else {
        int index = alike.remove();
        taken.set(index);
        pairs.add(Map.entry(element, understood.get(index)));
      }
    }
    for (int index = taken.nextClearBit(0);
        index < understood.size() && !unpaired.isEmpty();
        index = taken.nextClearBit(index + 1)) {
      pairs.add(Map.entry(unpaired.remove(), understood.get(index)));
    }
    return pairs;
  }

  private void addNames(JsonNode node, Set<String> names) {
    node.fieldNames().forEachRemaining(name -> names.add(current(name)));
    node.forEach(child -> addNames(child, names));
  }

  private String content(JsonNode node) {
    if (node.isValueNode()) {
      return node.isNumber() ? node.decimalValue().stripTrailingZeros().toString() : node.asText();
    }
    List<String> parts = new ArrayList<>();
    if (node.isArray()) {
      for (JsonNode element : node) {
        parts.add(content(element));
      }
    }
    for (Map.Entry<String, JsonNode> property : node.properties()) {
      if (shared.contains(current(property.getKey()))) {
        parts.add(current(property.getKey()) + "=" + content(property.getValue()));
      }
    }
    Collections.sort(parts);
    return parts.toString();
  }

  private String current(String name) {
    return aliases.getOrDefault(name, name);
  }
}
