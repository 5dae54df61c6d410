package dev.holdfast.session.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.DefaultSerializerProvider;
import com.fasterxml.jackson.databind.ser.SerializerFactory;
import com.fasterxml.jackson.databind.ser.impl.TypeWrappedSerializer;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The Jackson settings for users' values, under which equal values give equal bytes in every JVM:
 * properties, map keys and set elements are sorted.
 */
final class ValueMappers {
  private ValueMappers() {}

  /** Writes a type id wherever a class asks for one, even inside a list whose type was erased. */
  static ObjectMapper typed(List<Module> modules) {
    return untyped(modules).setSerializerProvider(new TypeIds());
  }

  /** As {@link #typed}, but writes every property, whatever {@code @JsonInclude} says. */
  static ObjectMapper complete(List<Module> modules) {
    ObjectMapper mapper = typed(modules);
    return mapper.setAnnotationIntrospector(
        com.fasterxml.jackson.databind.AnnotationIntrospector.pair(
            new IncludeAll(), mapper.getSerializationConfig().getAnnotationIntrospector()));
  }

  /** Leaves type ids to Jackson, which omits them where a type was erased. */
  static ObjectMapper untyped(List<Module> modules) {
    SortedElements sets = new SortedElements();
    ObjectMapper mapper =
        Mappers.builder(CheckedRawValues::new)
            .addModules(
                new Jdk8Module(),
                new JavaTimeModule(),
                new SimpleModule("holdfast")
                    .addSerializer(Set.class, sets)
                    .addSerializer(ValueCodec.Digested.class, new DigestOrElements()))
            .addModules(OwnForm.present())
            .addModules(modules)
            .enable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY)
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .disable(
                SerializationFeature.FAIL_ON_ORDER_MAP_BY_INCOMPARABLE_KEY,
                SerializationFeature.WRITE_DATES_AS_TIMESTAMPS,
                SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
            .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
            .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .build();
    sets.mapper = mapper;
    return mapper;
  }

  /** The elements in the order of their JSON. */
  static List<Object> sorted(Collection<?> elements, ObjectMapper mapper)
      throws JsonProcessingException {
    return sortedWithJson(elements, mapper).stream().map(Map.Entry::getValue).toList();
  }

  private static List<Map.Entry<byte[], Object>> sortedWithJson(
      Collection<?> elements, ObjectMapper mapper) throws JsonProcessingException {
    ObjectWriter writer =
        mapper
            .writer()
            .with(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
            .withAttribute(SortedElements.class, true);
    List<Map.Entry<byte[], Object>> sorted = new ArrayList<>();
    for (Object element : elements) {
      sorted.add(new AbstractMap.SimpleEntry<>(writer.writeValueAsBytes(element), element));
    }
    sorted.sort(Map.Entry.comparingByKey(Arrays::compare));
    return sorted;
  }

  private static void writeArray(
      Iterable<?> elements, JsonGenerator out, SerializerProvider provider) throws IOException {
    out.writeStartArray();
    for (Object element : elements) {
      provider.defaultSerializeValue(element, out);
    }
    out.writeEndArray();
  }

  private static final class SortedElements extends JsonSerializer<Object> {
    @Nullable ObjectMapper mapper;

    @Override
    public void serialize(Object set, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      if (provider.getAttribute(SortedElements.class) == null) {
        writeArray(sorted((Set<?>) set, requireNonNull(mapper)), out, provider);
        return;
      }
      // This is the sort key of an outer set. To write the elements again would double the work at
      // each level.
      out.writeStartArray();
      for (Map.Entry<byte[], Object> element :
          sortedWithJson((Set<?>) set, requireNonNull(mapper))) {
        String json = new String(element.getKey(), UTF_8);
        out.writeRawValue(json, 0, json.length());
      }
      out.writeEndArray();
    }
  }

  private static final class DigestOrElements extends JsonSerializer<ValueCodec.Digested> {
    @Override
    public void serialize(ValueCodec.Digested list, JsonGenerator out, SerializerProvider provider)
        throws IOException {
      if (provider.getAttribute(ValueCodec.Digested.class) != null) {
        out.writeString("list:" + list.digest());
      } else {
        writeArray((List<?>) list, out, provider);
      }
    }
  }

  private static final class IncludeAll
      extends com.fasterxml.jackson.databind.introspect.NopAnnotationIntrospector {
    private static final long serialVersionUID = 1;

    @Override
    public JsonInclude.Value findPropertyInclusion(Annotated annotated) {
      return JsonInclude.Value.construct(JsonInclude.Include.ALWAYS, JsonInclude.Include.ALWAYS);
    }
  }

  /** Jackson calls these methods for a value whose class it learns only as it writes it. */
  private static final class TypeIds extends DefaultSerializerProvider {
    private static final long serialVersionUID = 1;

    TypeIds() {}

    private TypeIds(
        SerializerProvider source, SerializationConfig config, SerializerFactory factory) {
      super(source, config, factory);
    }

    @Override
    public DefaultSerializerProvider createInstance(
        SerializationConfig config, SerializerFactory factory) {
      return new TypeIds(this, config, factory);
    }

    @Override
    public DefaultSerializerProvider withCaches(
        com.fasterxml.jackson.databind.cfg.CacheProvider caches) {
      return this;
    }

    @Override
    public JsonSerializer<Object> findContentValueSerializer(
        Class<?> type, @Nullable BeanProperty property) throws JsonMappingException {
      return withTypeId(super.findContentValueSerializer(type, property), type, property);
    }

    @Override
    public JsonSerializer<Object> findPrimaryPropertySerializer(
        Class<?> type, @Nullable BeanProperty property) throws JsonMappingException {
      return withTypeId(super.findPrimaryPropertySerializer(type, property), type, property);
    }

    private JsonSerializer<Object> withTypeId(
        JsonSerializer<Object> plain, Class<?> type, @Nullable BeanProperty property)
        throws JsonMappingException {
      TypeSerializer id =
          property != null && property.getAnnotation(JsonTypeInfo.class) != null
              ? null
              : findTypeSerializer(constructType(type));
      return id == null ? plain : new TypeWrappedSerializer(id.forProperty(property), plain);
    }
  }
}
