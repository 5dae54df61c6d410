package dev.holdfast.session.internal.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The JSON that Holdfast gives a type of a model library, which Jackson cannot map. It holds what a
 * program reads of such a value, and leaves out the rest, such as a client's raw response. So these
 * values are not compared field by field.
 */
public final class OwnForm<T> extends JsonSerializer<T> {
  /** By a class of each library, the module that maps its types. */
  private static final Map<String, String> MODULES =
      Map.of(
          "dev.langchain4j.model.chat.response.ChatResponse",
              "dev.holdfast.session.langchain4j.Responses",
          "org.springframework.ai.chat.messages.part.MessagePart",
              "dev.holdfast.session.springai.Responses");

  private final Function<T, JsonNode> write;

  private OwnForm(Function<T, JsonNode> write) {
    this.write = write;
  }

  public static <T> Module of(
      Class<T> type, Function<T, JsonNode> write, Function<JsonNode, T> read) {
    return new SimpleModule(type.getName())
        .addSerializer(type, new OwnForm<>(write))
        .addDeserializer(
            type,
            new JsonDeserializer<T>() {
              @Override
              public T deserialize(JsonParser in, DeserializationContext context)
                  throws IOException {
                return read.apply(context.readTree(in));
              }
            });
  }

  /**
   * For the libraries that are on the class path. Each class named above has a static field {@code
   * MODULE}.
   */
  static List<Module> present() {
    ClassLoader loader = OwnForm.class.getClassLoader();
    List<Module> modules = new ArrayList<>();
    for (Map.Entry<String, String> library : MODULES.entrySet()) {
      if (loader.getResource(library.getKey().replace('.', '/') + ".class") != null) {
        try {
          Field module = Class.forName(library.getValue()).getDeclaredField("MODULE");
          module.setAccessible(true);
          modules.add((Module) module.get(null));
        } catch (ReflectiveOperationException e) {
          throw new LinkageError(library.getValue() + " has no module", e);
        }
      }
    }
    return modules;
  }

  @Override
  public void serialize(T value, JsonGenerator out, SerializerProvider provider)
      throws IOException {
    provider.defaultSerializeValue(write.apply(value), out);
  }
}
