package dev.holdfast.session.internal.json;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.ser.std.BeanSerializerBase;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What each of the users' classes holds, beside what Jackson writes of it. */
final class Shapes {
  /**
   * One class.
   *
   * @param fields its state: all fields but the static, the transient and those that Jackson is
   *     told to ignore
   * @param unwritten those of them that are no property of its JSON
   * @param ignored the properties that it declares to be of no interest
   * @param bean whether it is written property by property, and not by a serializer of its own
   * @param empty whether its JSON has no property at all
   */
  record Shape(
      List<Field> fields,
      List<Field> unwritten,
      Set<String> ignored,
      boolean bean,
      boolean empty,
      boolean hasEquals) {}

  private final ObjectMapper mapper;
  private final Map<Class<?>, Shape> known = new ConcurrentHashMap<>();

  Shapes(ObjectMapper mapper) {
    this.mapper = mapper;
  }

  /** Whether JSON holds such a value as it is, so that there is nothing to check. */
  static boolean isPlain(@Nullable Object value) {
    return value == null
        || value instanceof String
        || value instanceof JsonNode
        || value instanceof Boolean
        || value instanceof Integer
        || value instanceof Long
        || value instanceof byte[]
        || value instanceof com.fasterxml.jackson.databind.util.RawValue;
  }

  /**
   * The values inside a collection, a map, an array of objects or an Optional; null for anything
   * else.
   */
  static @Nullable Collection<?> contents(Object value) {
    if (value instanceof Collection<?> collection) {
      return collection;
    } else if (value instanceof Map<?, ?> map) {
      return map.values();
    } else if (value instanceof Object[] array) {
      return Arrays.asList(array);
    }
    return value instanceof Optional<?> optional ? optional.stream().toList() : null;
  }

  static String name(Field field) {
    return "field " + field.getName() + " of " + field.getDeclaringClass().getName();
  }

  static @Nullable Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError("The field was made accessible", e);
    }
  }

  Shape of(Class<?> type) {
    return known.computeIfAbsent(type, this::describe);
  }

  /**
   * Hands over each object in {@code value} that is no container, and looks inside those for which
   * the answer is yes.
   */
  void visit(@Nullable Object value, Predicate<Object> visitor) {
    visit(value, visitor, Collections.newSetFromMap(new IdentityHashMap<>(4)));
  }

  private void visit(@Nullable Object value, Predicate<Object> visitor, Set<Object> seen) {
    if (value == null
        || isPlain(value)
        || value instanceof ValueCodec.Digested
        || !seen.add(value)) {
      return;
    }
    Collection<?> contents = contents(value);
    if (value instanceof Map<?, ?> map) {
      map.keySet().forEach(key -> visit(isPlain(key) ? null : new Key(key), visitor, seen));
    }
    if (contents != null) {
      contents.forEach(element -> visit(element, visitor, seen));
    } else if (visitor.test(value) && !(value instanceof Key) && of(value.getClass()).bean) {
      of(value.getClass()).fields.forEach(field -> visit(read(field, value), visitor, seen));
    }
  }

  /** A map's key, which JSON holds as a name and not as a value. */
  record Key(Object value) {}

  private Shape describe(Class<?> type) {
    SerializationConfig config = mapper.getSerializationConfig();
    BeanDescription description = config.introspect(mapper.constructType(type));
    Set<String> written = new HashSet<>();
    for (BeanPropertyDefinition property : description.findProperties()) {
      if (property.couldSerialize()) {
        written.add(property.getInternalName());
      }
    }
    Set<String> ignored =
        new HashSet<>(
            mapper
                .getDeserializationConfig()
                .introspect(mapper.constructType(type))
                .getIgnoredPropertyNames());
    JsonIgnoreProperties.Value declared =
        config.getDefaultPropertyIgnorals(type, description.getClassInfo());
    if (declared != null) {
      ignored.addAll(declared.getIgnored());
    }
    List<Field> fields = new ArrayList<>();
    for (com.fasterxml.jackson.databind.introspect.AnnotatedField annotated :
        description.getClassInfo().fields()) {
      Field field = annotated.getAnnotated();
      // The JDK's own fields are closed, so its classes are compared by their equals.
      if (!Modifier.isTransient(field.getModifiers())
          && !field.isSynthetic()
          && !type.isEnum()
          && !annotated.hasAnnotation(JsonIgnore.class)
          && !ignored.contains(field.getName())
          && field.trySetAccessible()) {
        fields.add(field);
      }
    }
    try {
      JsonSerializer<?> serializer =
          mapper.getSerializerProviderInstance().findValueSerializer(type);
      boolean bean =
          serializer instanceof BeanSerializerBase
              || serializer instanceof com.fasterxml.jackson.databind.ser.impl.UnknownSerializer;
      return new Shape(
          fields,
          fields.stream().filter(field -> !written.contains(field.getName())).toList(),
          ignored,
          bean,
          written.isEmpty() && description.findAnyGetter() == null,
          type.isInterface()
              || type.isPrimitive()
              || type.getMethod("equals", Object.class).getDeclaringClass() != Object.class);
    } catch (JsonMappingException | NoSuchMethodException e) {
      throw new IllegalArgumentException(
          type.getName() + " cannot be written as JSON: " + e.getMessage(), e);
    }
  }
}
