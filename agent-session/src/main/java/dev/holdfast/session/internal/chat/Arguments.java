package dev.holdfast.session.internal.chat;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.internal.json.Mappers;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The arguments of a tool call, as the model wrote them. */
public final class Arguments {
  private Arguments() {}

  /** As JSON, or as a string if they are none. */
  public static JsonNode readable(String arguments) {
    try {
      return Mappers.read(
          Mappers.OWN
              .readerFor(JsonNode.class)
              .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS),
          arguments.getBytes(UTF_8));
    } catch (UncheckedIOException e) {
      return Elements.text(arguments);
    }
  }

  /** Arguments that any provider takes back. */
  public static String plain(@Nullable String arguments) {
    return arguments != null && readable(arguments).isObject() ? arguments : "{}";
  }

  /**
   * Why they do not fit a JSON schema, if one names no parameter while a parameter has none, which
   * would be bound as null or zero.
   */
  public static Optional<String> misfit(JsonNode schema, String arguments) {
    return misfit(schema, readable(arguments));
  }

  private static Optional<String> misfit(JsonNode schema, JsonNode given) {
    if (schema.has("items")) {
      return given
          .valueStream()
          .flatMap(element -> misfit(schema.path("items"), element).stream())
          .findFirst();
    }
    JsonNode others = schema.path("additionalProperties");
    if (others.asBoolean() || others.isObject()) {
      return Optional.empty();
    }
    JsonNode parameters = schema.path("properties");
    List<String> unknown =
        given
            .propertyStream()
            .map(Map.Entry::getKey)
            .filter(name -> !parameters.has(name))
            .toList();
    List<String> missing =
        parameters
            .propertyStream()
            .map(Map.Entry::getKey)
            .filter(name -> !given.has(name))
            .sorted()
            .toList();
    if (!unknown.isEmpty() && !missing.isEmpty()) {
      return Optional.of(
          "The tool has no parameters " + unknown + ", and was not given " + missing);
    }
    return parameters.isEmpty()
        ? Optional.empty()
        : given
            .propertyStream()
            .flatMap(property ->
                misfit(parameters.path(property.getKey()), property.getValue()).stream())
            .findFirst();
  }
}
