package dev.holdfast.session.internal.json;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Compares JSON with what its decoded value writes, to find what Jackson passes over in silence: a
 * renamed field, a number that was cut, a null that became zero. A field that was only added or
 * only dropped is no change. Findings name properties, and quote no values.
 */
final class Meaning {
  /** The properties of an object, or of any below it, that are in one of the two forms alone. */
  private record Unmatched(@Nullable String unread, @Nullable String unfilled) {
    static final Unmatched NONE = new Unmatched(null, null);

    Unmatched or(Unmatched other) {
      return new Unmatched(
          unread == null ? other.unread : unread, unfilled == null ? other.unfilled : unfilled);
    }
  }

  private static final class Changed extends Exception {
    private static final long serialVersionUID = 1;

    Changed(String what) {
      super(what, null, false, false);
    }
  }

  private final Set<String> ignored;

  /** {@code ignored} are the properties that the value's classes declare to be of no interest. */
  private Meaning(Set<String> ignored) {
    this.ignored = ignored;
  }

  static Optional<String> change(JsonNode given, JsonNode understood, Set<String> ignored) {
    try {
      new Meaning(ignored).compare("the value", given, understood);
      return Optional.empty();
    } catch (Changed e) {
      return Optional.ofNullable(e.getMessage());
    }
  }

  private Unmatched compare(String name, JsonNode given, JsonNode understood) throws Changed {
    if (given.isObject() && understood.isObject()) {
      return compareObjects(given, understood);
    }
    if (given.isArray() && understood.isArray()) {
      return compareArrays(name, given, understood);
    }
    if (given.isNull()
        && (understood.isNumber() || understood.isBoolean())
        && !understood.asBoolean()
        && understood.asDouble() == 0) {
      throw new Changed(name + " is null, which would be read as " + understood);
    }
    if (given.isTextual()
        && given.asText().isBlank()
        && (understood.isNumber() || understood.isBoolean())) {
      throw new Changed(name + " is blank, which would be read as " + understood);
    }
    if (!given.isNull() && understood.isNull()) {
      throw new Changed(name + " would be read as null");
    }
    // A double is expected to round a fraction, but not a whole number.
    if (given.isNumber()
        && understood.isNumber()
        && (given.isIntegralNumber() || understood.isIntegralNumber())
        && given.decimalValue().compareTo(understood.decimalValue()) != 0) {
      throw new Changed(name + " would be read as another number");
    }
    return Unmatched.NONE;
  }

  private Unmatched compareObjects(JsonNode given, JsonNode understood) throws Changed {
    List<Map.Entry<String, JsonNode>> unfilled =
        new ArrayList<>(
            understood.propertyStream().filter(property -> !given.has(property.getKey())).toList());
    String unread = null;
    Unmatched below = Unmatched.NONE;
    for (Map.Entry<String, JsonNode> property : given.properties()) {
      String name = property.getKey();
      if (understood.has(name)) {
        below = below.or(compare("property " + name, property.getValue(), understood.get(name)));
      } else if (!property.getValue().isNull()
          && !ignored.contains(name)
          && !removeAlias(unfilled, property.getValue())) {
        unread = name;
      }
    }
    Unmatched all =
        new Unmatched(unread, unfilled.isEmpty() ? null : unfilled.get(0).getKey()).or(below);
    if (all.unread != null && all.unfilled != null && (unread != null || !unfilled.isEmpty())) {
      throw new Changed(
          "nothing reads property "
              + all.unread
              + ", and nothing fills "
              + all.unfilled
              + ". If it was renamed, add @JsonAlias; if it was dropped, name it in @JsonIgnoreProperties");
    }
    return all;
  }

  /** A value that turns up under a new name was carried over, as by {@code @JsonAlias}. */
  private boolean removeAlias(List<Map.Entry<String, JsonNode>> unfilled, JsonNode value) {
    for (int index = 0; index < unfilled.size(); index++) {
      JsonNode other = unfilled.get(index).getValue();
      if (value.equals(other)
          || (value.getNodeType() == other.getNodeType()
              && (value.isNumber()
                  ? value.decimalValue().compareTo(other.decimalValue()) == 0
                  : !other.isEmpty() && agree(value, other)))) {
        unfilled.remove(index);
        return true;
      }
    }
    return false;
  }

  /** A set is written in an order of its own, so an element may agree with any other. */
  private Unmatched compareArrays(String name, JsonNode given, JsonNode understood) throws Changed {
    Set<JsonNode> exact = understood.valueStream().collect(Collectors.toSet());
    Unmatched below = Unmatched.NONE;
    for (int index = 0; index < given.size(); index++) {
      JsonNode element = given.get(index);
      try {
        below =
            exact.contains(element)
                ? below
                : below.or(compare(name, element, understood.path(index)));
      } catch (Changed e) {
        if (understood
            .valueStream()
            .noneMatch(
                other -> other.getNodeType() == element.getNodeType() && agree(element, other))) {
          throw e;
        }
      }
    }
    return below;
  }

  private boolean agree(JsonNode given, JsonNode understood) {
    return change(given, understood, ignored).isEmpty();
  }
}
