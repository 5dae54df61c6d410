package dev.holdfast.session.internal.json;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.util.JsonGeneratorDelegate;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Compares JSON with what its decoded value writes, to find what Jackson passes over in silence: a
 * renamed field, a number that was cut, a null that became zero. A field that was only added or
 * only dropped is no change. Findings name properties, and quote no values.
 */
final class Meaning {
  /** The property of an understood object that gives its class, as an index of {@link #shapes}. */
  private static final String SHAPE = "\0shape";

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

  private final List<Shapes.Shape> shapes;
  private final Pairing pairing;

  private Meaning(List<Shapes.Shape> shapes, Pairing pairing) {
    this.shapes = shapes;
    this.pairing = pairing;
  }

  /** {@code complete} writes every property of {@code value}, which was read from {@code given}. */
  static Optional<String> change(
      JsonNode given, @Nullable Object value, ObjectWriter complete, Shapes known) {
    List<Shapes.Shape> shapes = new ArrayList<>();
    try {
      JsonNode understood = withShapes(value, complete, known, shapes);
      new Meaning(shapes, new Pairing(given, understood, shapes))
          .compare("the value", given, understood);
      return Optional.empty();
    } catch (Changed e) {
      return Optional.ofNullable(e.getMessage());
    }
  }

  private static JsonNode withShapes(
      @Nullable Object value, ObjectWriter complete, Shapes known, List<Shapes.Shape> shapes) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Map<Class<?>, Integer> indexes = new HashMap<>();
    try (JsonGenerator out =
        new JsonGeneratorDelegate(complete.createGenerator(bytes), false) {
          @Override
          public void writeStartObject(@Nullable Object of) throws IOException {
            super.writeStartObject(of);
            if (of != null && known.of(of.getClass()).bean()) {
              if (indexes.putIfAbsent(of.getClass(), shapes.size()) == null) {
                shapes.add(known.of(of.getClass()));
              }
              writeNumberField(SHAPE, requireNonNull(indexes.get(of.getClass())));
            }
          }
        }) {
      complete.writeValue(out, value);
    } catch (IOException e) {
      throw new IllegalArgumentException("The value that was read cannot be written as JSON", e);
    }
    return Mappers.read(Mappers.OWN.readerFor(JsonNode.class), bytes.toByteArray());
  }

  private Unmatched compare(String name, JsonNode given, JsonNode understood) throws Changed {
    if (given.isObject() && understood.isObject()) {
      return compareObjects(name, given, understood);
    }
    Unmatched below = Unmatched.NONE;
    if (given.isArray() && understood.isArray()) {
      for (Map.Entry<JsonNode, JsonNode> pair : pairing.of(given, understood)) {
        below = below.or(compare(name, pair.getKey(), pair.getValue()));
      }
    } else {
      compareScalars(name, given, understood);
    }
    return below;
  }

  private static void compareScalars(String name, JsonNode given, JsonNode understood)
      throws Changed {
    boolean primitive = understood.isNumber() || understood.isBoolean();
    if (given.isNull() && primitive && understood.asDouble() == 0) {
      throw new Changed(name + " is null, which would be read as " + understood);
    }
    if (given.isTextual() && given.asText().isBlank() && primitive) {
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
    if (given.isNumber()
        && (understood.isBoolean()
            || (understood.isTextual() && understood.asDouble(Double.NaN) != given.asDouble()))) {
      throw new Changed(
          name + " is a number, whose meaning as a time, a constant or a boolean would be a guess");
    }
    if (given.isTextual()
        && understood.isTextual()
        && given.asText().startsWith(understood.asText() + "T")) {
      throw new Changed(name + " would lose its time of day");
    }
  }

  private Unmatched compareObjects(String in, JsonNode given, JsonNode understood) throws Changed {
    Shapes.Shape shape = understood.has(SHAPE) ? shapes.get(understood.path(SHAPE).asInt()) : null;
    Set<String> ignored = shape == null ? Set.of() : shape.ignored();
    Map<String, String> aliases = shape == null ? Map.of() : shape.aliases();
    Set<String> unfilled = new LinkedHashSet<>();
    understood.fieldNames().forEachRemaining(unfilled::add);
    unfilled.remove(SHAPE);
    unfilled.removeAll(ignored);
    String unread = null;
    Unmatched below = Unmatched.NONE;
    // A map's keys are users' values.
    UnaryOperator<String> label = name -> shape == null ? "an entry of " + in : "property " + name;
    for (Map.Entry<String, JsonNode> property : given.properties()) {
      String name = aliases.getOrDefault(property.getKey(), property.getKey());
      if (unfilled.remove(name)) {
        below = below.or(compare(label.apply(name), property.getValue(), understood.path(name)));
      } else if (!property.getValue().isNull() && !ignored.contains(name)) {
        unread = label.apply(name);
      }
    }
    Unmatched all =
        new Unmatched(unread, unfilled.stream().findFirst().map(label).orElse(null)).or(below);
    if (all.unread != null && all.unfilled != null && (unread != null || !unfilled.isEmpty())) {
      throw new Changed(
          "nothing reads "
              + all.unread
              + ", and nothing fills "
              + all.unfilled
              + ". If it was renamed, add @JsonAlias; if it was dropped, name it in @JsonIgnoreProperties");
    }
    return all;
  }
}
