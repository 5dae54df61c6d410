package dev.holdfast.session.langchain4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.internal.json.Mappers;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.model.chat.request.json.JsonArraySchema;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.model.chat.request.json.JsonSchemaElement;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The arguments of a tool call, as the model wrote them. */
final class Arguments {
  private Arguments() {}

  /** As JSON, or as a string if they are none. */
  static JsonNode readable(String arguments) {
    try {
      return Mappers.read(
          Mappers.OWN
              .readerFor(JsonNode.class)
              .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS),
          arguments.getBytes(UTF_8));
    } catch (UncheckedIOException e) {
      return History.text(arguments);
    }
  }

  /**
   * Why they do not fit, if one names no parameter while a parameter has none, which would be bound
   * as null or zero.
   */
  static Optional<String> misfit(ToolSpecification tool, String arguments) {
    return misfit(tool.parameters(), readable(arguments));
  }

  private static Optional<String> misfit(@Nullable JsonSchemaElement schema, JsonNode given) {
    if (schema instanceof JsonArraySchema array) {
      return given
          .valueStream()
          .flatMap(element -> misfit(array.items(), element).stream())
          .findFirst();
    }
    if (!(schema instanceof JsonObjectSchema object)
        || Boolean.TRUE.equals(object.additionalProperties())) {
      return Optional.empty();
    }
    Map<String, JsonSchemaElement> parameters = object.properties();
    List<String> unknown =
        given
            .propertyStream()
            .map(Map.Entry::getKey)
            .filter(name -> !parameters.containsKey(name))
            .toList();
    List<String> missing =
        parameters.keySet().stream().filter(name -> !given.has(name)).sorted().toList();
    if (!unknown.isEmpty() && !missing.isEmpty()) {
      return Optional.of(
          "The tool has no parameters " + unknown + ", and was not given " + missing);
    }
    return given
        .propertyStream()
        .flatMap(
            property -> misfit(parameters.get(property.getKey()), property.getValue()).stream())
        .findFirst();
  }
}
