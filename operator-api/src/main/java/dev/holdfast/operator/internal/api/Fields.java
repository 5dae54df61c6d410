package dev.holdfast.operator.internal.api;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.admin.Outcome;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Identity;
import dev.holdfast.session.Resolution;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A request's JSON object. A misspelt field is refused, since ignoring it could turn a no into a
 * yes.
 */
final class Fields {
  private final Identity identity;
  private final JsonNode object;

  Fields(Exchange exchange, String... known) {
    identity = exchange.identity().orElseThrow();
    byte[] body = exchange.body().toArray();
    try {
      object =
          body.length == 0
              ? Views.JSON.createObjectNode()
              : Views.JSON
                  .reader()
                  .with(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
                  .readTree(body);
    } catch (IOException e) {
      throw new IllegalArgumentException("The body is not valid JSON: " + complaint(e), e);
    }
    if (!object.isObject()) {
      throw new IllegalArgumentException("The body must be a JSON object");
    }
    object
        .fieldNames()
        .forEachRemaining(name -> {
          if (!List.of(known).contains(name)) {
            throw new IllegalArgumentException(
                "The body has a field " + name + ", but may have only " + List.of(known));
          }
        });
  }

  /** Without the location that Jackson appends. */
  private static @Nullable String complaint(IOException e) {
    return e instanceof JsonProcessingException json ? json.getOriginalMessage() : e.getMessage();
  }

  /** Any value, null included. */
  JsonNode value(String name) {
    return object.hasNonNull(name) ? object.get(name) : Views.JSON.nullNode();
  }

  JsonNode required(String name) {
    return typed(name, value -> !value.isNull(), "any JSON but null");
  }

  String text(String name) {
    return Exchange.withoutNul(name, typed(name, JsonNode::isTextual, "a string").asText());
  }

  Optional<String> optionalText(String name) {
    return object.hasNonNull(name) ? Optional.of(text(name)) : Optional.empty();
  }

  boolean flag(String name) {
    return typed(name, JsonNode::isBoolean, "true or false").asBoolean();
  }

  long number(String name) {
    return typed(
            name, value -> value.isIntegralNumber() && value.canConvertToLong(), "a whole number")
        .asLong();
  }

  String operator() {
    return optionalText("operator").map(identity::calling).orElse(identity).name();
  }

  Resolution resolution() {
    return Outcome.named(text("outcome")).resolution(() -> value("result"), () -> text("reason"));
  }

  @Nullable String backup() {
    return optionalText("from").map(Exchange::folder).orElse(null);
  }

  private JsonNode typed(String name, Predicate<JsonNode> fits, String what) {
    if (!fits.test(value(name))) {
      throw new IllegalArgumentException("The body needs " + name + ": " + what);
    }
    return value(name);
  }
}
