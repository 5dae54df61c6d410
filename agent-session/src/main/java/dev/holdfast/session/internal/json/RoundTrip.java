package dev.holdfast.session.internal.json;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.deser.BeanDeserializerBase;
import com.fasterxml.jackson.databind.deser.DefaultDeserializationContext;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;

/**
 * Compares a value with what came back from its JSON, field by field. Its findings quote no values.
 */
final class RoundTrip {
  private final ObjectMapper mapper;
  private final Shapes shapes;

  RoundTrip(ObjectMapper mapper, Shapes shapes) {
    this.mapper = mapper;
    this.shapes = shapes;
  }

  /** The first thing that {@code back} has lost of {@code value}. */
  Optional<String> loss(@Nullable Object value, @Nullable Object back) {
    return Optional.ofNullable(compare(value, back, null, 0));
  }

  /**
   * For a value with no declared type: reads each object in it back as its own class.
   *
   * @param all if false, only the objects with a field that is no property, which suffices for a
   *     value that is never read back
   */
  Optional<String> lossWithin(@Nullable Object value, boolean all) {
    List<String> losses = new ArrayList<>();
    shapes.visit(
        value,
        object -> {
          if (object instanceof Shapes.Key key) {
            if (all) {
              lossAs(
                      Map.of(key.value(), 0),
                      mapper
                          .getTypeFactory()
                          .constructMapType(Map.class, classOf(key.value()), Integer.class))
                  .ifPresent(loss ->
                      losses.add(
                          "a map's key, a "
                              + classOf(key.value()).getName()
                              + ", cannot be read back. Use text, or give Jackson a key deserializer"));
            }
            return false;
          }
          Shapes.Shape shape = shapes.of(object.getClass());
          if (losses.isEmpty()
              && (all || (shape.bean() && (shape.byEquals() || !shape.unwritten().isEmpty())))) {
            JavaType type = mapper.constructType(classOf(object));
            (all ? certainLoss(type) : Optional.<String>empty())
                .or(() -> lossAs(object, type))
                .ifPresent(losses::add);
            return false;
          }
          return losses.isEmpty();
        });
    return losses.stream().findFirst();
  }

  /**
   * What no value of {@code type} could survive, so that a call can be refused before it is made.
   */
  Optional<String> certainLoss(JavaType type) {
    if (type.getContentType() != null) {
      return certainLoss(type.getContentType());
    }
    Shapes.Shape shape = shapes.of(type.getRawClass());
    return shape.bean() && shape.empty() && type.isConcrete() && !shape.fields().isEmpty()
        ? Optional.of(notWritten(shape.fields().get(0)))
        : Optional.empty();
  }

  /** An immutable class with getters alone can be written, and never read. */
  Optional<String> lacksCreator(JavaType type) {
    if (type.getContentType() != null) {
      return lacksCreator(type.getContentType());
    }
    try {
      JsonDeserializer<?> reader =
          ((DefaultDeserializationContext) mapper.getDeserializationContext())
              .createDummyInstance(mapper.getDeserializationConfig())
              .findRootValueDeserializer(type);
      return reader instanceof BeanDeserializerBase bean
              && !bean.getValueInstantiator().canInstantiate()
          ? Optional.of(
              type.toCanonical()
                  + " cannot be read. Give it a constructor with no parameters or with @JsonCreator")
          : Optional.empty();
    } catch (JsonMappingException e) {
      return Optional.of(unreadable(null, type, e));
    }
  }

  /**
   * Users read a value back by a name that they can write, such as ZoneId for the JDK's ZoneRegion.
   */
  private static Class<?> classOf(Object value) {
    Class<?> type =
        value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
    return type.getClassLoader() != null
        ? type
        : value instanceof Path ? Path.class : nearestPublic(type);
  }

  private static Class<?> nearestPublic(Class<?> type) {
    return Modifier.isPublic(type.getModifiers())
            && type.getModule().isExported(type.getPackageName())
        ? type
        : nearestPublic(type.getSuperclass());
  }

  private Optional<String> lossAs(Object value, JavaType type) {
    try {
      return loss(value, mapper.readValue(mapper.writeValueAsString(value), type));
    } catch (JsonProcessingException e) {
      return Optional.of(unreadable(value, type, e));
    }
  }

  String unreadable(@Nullable Object value, JavaType type, JsonProcessingException e) {
    List<Field> unwritten =
        value == null || !shapes.of(value.getClass()).bean()
            ? List.of()
            : shapes.of(value.getClass()).unwritten();
    return !unwritten.isEmpty()
        ? notWritten(unwritten.get(0))
        : "its JSON cannot be read as " + type.toCanonical() + ValueCodec.detail(e);
  }

  private @Nullable String compare(
      @Nullable Object value, @Nullable Object back, @Nullable Field in, int depth) {
    // A reference to its parent, which Jackson can be told to restore, would never end.
    if (depth > Mappers.MAX_DEPTH
        || value instanceof JsonNode
        || value instanceof ValueCodec.Digested) {
      return null;
    }
    if (value instanceof Optional<?> || back instanceof Optional<?>) {
      return compare(unwrapped(value), unwrapped(back), in, depth + 1);
    }
    if (value == null || back == null) {
      return value == null && (back == null || back instanceof JsonNode || isEmptyContainer(back))
          ? null
          : changed(value, in);
    }
    if (value instanceof Number number && back instanceof Number other) {
      return number.toString().equals(other.toString()) || sameNumber(number, other)
          ? null
          : changed(value, in);
    }
    if (value instanceof Map<?, ?> map && back instanceof Map<?, ?> other) {
      return compareMaps(map, other, in, depth);
    }
    Collection<?> elements = value instanceof Map<?, ?> ? null : Shapes.contents(value);
    Collection<?> others = back instanceof Map<?, ?> ? null : Shapes.contents(back);
    if (elements != null && others != null) {
      return compareElements(elements, others, in, depth);
    }
    if (value.getClass() == back.getClass()) {
      return compareObjects(value, back, in, depth);
    }
    if (value.equals(back)) {
      return null;
    }
    // Where the declared type is Object, plain JSON is what was asked for, except of a field.
    boolean plain =
        back instanceof Map<?, ?>
            || back instanceof List<?>
            || back instanceof Number
            || Shapes.isPlain(back);
    return plain && (in == null || in.getGenericType() != Object.class)
        ? lossWithin(value, false).orElse(null)
        : where(value, in)
            + " comes back as "
            + back.getClass().getName()
            + ". Declare its own type, or give the declared one @JsonTypeInfo";
  }

  private @Nullable String compareMaps(
      Map<?, ?> map, Map<?, ?> back, @Nullable Field in, int depth) {
    if (map.size() != back.size() || losesOrder(map, back)) {
      return changed(map, in);
    }
    boolean keysAsText = back.keySet().stream().allMatch(String.class::isInstance);
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      Object key = entry.getKey();
      String loss =
          keysAsText && !(key instanceof String)
              ? lossWithin(entry.getValue(), false).orElse(null)
              : back.containsKey(key)
                  ? compare(entry.getValue(), back.get(key), in, depth + 1)
                  : "a key of " + changed(map, in);
      if (loss != null) {
        return loss;
      }
    }
    return null;
  }

  private @Nullable String compareElements(
      Collection<?> elements, Collection<?> back, @Nullable Field in, int depth) {
    if (elements.size() != back.size() || losesOrder(elements, back)) {
      return changed(elements, in);
    }
    Iterator<?> others = inOrder(back).iterator();
    for (Object element : inOrder(elements)) {
      String loss = compare(element, others.next(), in, depth + 1);
      if (loss != null) {
        return loss;
      }
    }
    return null;
  }

  private Collection<?> inOrder(Collection<?> elements) {
    try {
      return elements instanceof Set<?> ? ValueMappers.sorted(elements, mapper) : elements;
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private @Nullable String compareObjects(
      Object value, Object back, @Nullable Field in, int depth) {
    if (Shapes.isPlain(value) || value.getClass().isArray()) {
      return Objects.deepEquals(value, back) ? null : changed(value, in);
    }
    Shapes.Shape shape = shapes.of(value.getClass());
    if (shape.ownForm()) {
      return null;
    }
    if (shape.byEquals()) {
      // A URL's equals asks DNS.
      boolean same =
          value instanceof java.net.URL
              ? value.toString().equals(back.toString())
              : value.equals(back);
      return same ? null : changed(value, in);
    }
    for (Field field : shape.fields()) {
      String loss =
          field.isAnnotationPresent(com.fasterxml.jackson.annotation.JsonBackReference.class)
              ? null
              : compare(Shapes.read(field, value), Shapes.read(field, back), field, depth + 1);
      if (loss != null) {
        return shape.bean() && shape.unwritten().contains(field) ? notWritten(field) : loss;
      }
    }
    return null;
  }

  /** JSON does not hold a comparator. */
  private static boolean losesOrder(Object value, Object back) {
    return hasComparator(value) && !hasComparator(back);
  }

  private static boolean hasComparator(Object value) {
    Comparator<?> order =
        value instanceof SortedMap<?, ?> map
            ? map.comparator()
            : value instanceof SortedSet<?> set ? set.comparator() : null;
    return order != null && !order.equals(Comparator.<String>naturalOrder());
  }

  /** A constructor may well turn a missing list into an empty one. */
  private static boolean isEmptyContainer(Object value) {
    Collection<?> contents = Shapes.contents(value);
    return contents != null && contents.isEmpty();
  }

  private static boolean sameNumber(Number one, Number other) {
    try {
      return new BigDecimal(one.toString()).compareTo(new BigDecimal(other.toString())) == 0;
    } catch (NumberFormatException notFinite) {
      return false;
    }
  }

  private static @Nullable Object unwrapped(@Nullable Object value) {
    return value instanceof Optional<?> optional ? optional.orElse(null) : value;
  }

  private static String notWritten(Field field) {
    return Shapes.name(field)
        + " is not written. Give it a getter or @JsonProperty, or make it transient if it does not matter";
  }

  private static String changed(@Nullable Object value, @Nullable Field in) {
    return where(value, in)
        + " comes back changed. A format that rounds it, a getter or constructor that alters it, or a comparator can be why";
  }

  private static String where(@Nullable Object value, @Nullable Field in) {
    return (value == null ? "a null" : "a " + value.getClass().getName())
        + (in == null ? "" : " in " + Shapes.name(in));
  }
}
