package dev.holdfast.session.internal.json;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyName;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.introspect.AnnotatedField;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.ser.std.BeanSerializerBase;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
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
   * @param ignored the properties that it declares to be of no interest, or only derives
   * @param aliases the present name of each property, by its other names
   * @param bean whether it is written property by property, and not by a serializer of its own
   * @param empty whether its JSON has no property at all
   * @param byEquals whether only its own equals can compare it
   * @param ownForm whether it has an {@link OwnForm}
   */
  record Shape(
      List<Field> fields,
      List<Field> unwritten,
      Set<String> ignored,
      Map<String, String> aliases,
      boolean bean,
      boolean empty,
      boolean byEquals,
      boolean ownForm) {}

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
    return switch (value) {
      case Collection<?> collection -> collection;
      case Map<?, ?> map -> map.values();
      case Object[] array -> Arrays.asList(array);
      case Optional<?> optional -> optional.stream().toList();
      default -> null;
    };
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
    BeanDescription reading =
        mapper.getDeserializationConfig().introspect(mapper.constructType(type));
    Set<String> read = new HashSet<>();
    Map<String, String> aliases = new HashMap<>();
    for (BeanPropertyDefinition property : reading.findProperties()) {
      if (property.couldDeserialize()) {
        read.add(property.getName());
        List<PropertyName> others =
            config.getAnnotationIntrospector().findPropertyAliases(property.getMutator());
        if (others != null) {
          others.forEach(other -> aliases.put(other.getSimpleName(), property.getName()));
        }
      }
    }
    Set<String> ignored = new HashSet<>(reading.getIgnoredPropertyNames());
    Set<String> written = new HashSet<>();
    Set<String> derived = new HashSet<>();
    for (BeanPropertyDefinition property : description.findProperties()) {
      if (property.couldSerialize()) {
        written.add(stem(property.getInternalName()));
        // A read-only property is not read, and yet its field is state.
        if (ignored.remove(property.getName())
            || (!property.hasField() && !read.contains(property.getName()))) {
          derived.add(property.getName());
        }
      }
    }

    JsonIgnoreProperties.Value declared =
        config.getDefaultPropertyIgnorals(type, description.getClassInfo());
    if (declared != null) {
      ignored.addAll(declared.getIgnored());
    }
    List<Field> fields = new ArrayList<>();
    boolean closed = false;
    for (AnnotatedField annotated : description.getClassInfo().fields()) {
      Field field = annotated.getAnnotated();
      if (!Modifier.isTransient(field.getModifiers())
          && !field.isSynthetic()
          && !type.isEnum()
          && !annotated.hasAnnotation(JsonIgnore.class)
          && !ignored.contains(field.getName())) {
        if (field.trySetAccessible()) {
          fields.add(field);
        } else {
          closed = true;
        }
      }
    }
    ignored.addAll(derived);
    try {
      JsonSerializer<?> serializer =
          mapper.getSerializerProviderInstance().findValueSerializer(type);
      boolean bean =
          serializer instanceof BeanSerializerBase
              || serializer instanceof com.fasterxml.jackson.databind.ser.impl.UnknownSerializer;
      return new Shape(
          fields,
          fields.stream().filter(field -> !written.contains(stem(field.getName()))).toList(),
          ignored,
          aliases,
          bean,
          written.isEmpty() && description.findAnyGetter() == null,
          // The JDK's own fields are closed.
          (!bean || closed)
              && (type.isInterface()
                  || type.isPrimitive()
                  || type.getMethod("equals", Object.class).getDeclaringClass() != Object.class),
          serializer instanceof OwnForm);
    } catch (JsonMappingException | NoSuchMethodException e) {
      throw new IllegalArgumentException(
          type.getName() + " cannot be written as JSON: " + e.getMessage(), e);
    }
  }

  /** What a field such as isVip, _cents or eMail has in common with its getter's property. */
  private static String stem(String name) {
    return name.replaceFirst("^((is|m)(?=[A-Z])|_)", "").toLowerCase(Locale.ROOT);
  }
}
