package dev.holdfast.operator.internal.api;

import static dev.holdfast.operator.internal.api.Endpoint.OPERATE;
import static dev.holdfast.operator.internal.api.Endpoint.VIEW;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.session.SessionId;
import java.util.List;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** The effects in doubt of all sessions. */
record DoubtEndpoints(LocalAdmin admin) {
  List<Endpoint> all() {
    return List.of(
        new Endpoint(VIEW, "GET", "/doubts", this::list),
        new Endpoint(OPERATE, "POST", "/doubts/resolve", this::resolve));
  }

  private HttpResponse list(Exchange exchange) {
    return Api.json(
        admin.doubts(
            exchange.query("tool").orElse(null),
            exchange.query("cause").orElse(null),
            exchange.query("after").map(SessionId::parse).orElse(null)));
  }

  private HttpResponse resolve(Exchange exchange) {
    Fields body = new Fields(exchange, "effects", "outcome", "result", "reason", "operator");
    JsonNode effects = body.value("effects");
    if (!effects.isArray()
        || !effects
            .valueStream()
            .allMatch(
                effect -> effect.path("session").isTextual() && effect.path("call").isTextual())) {
      throw new IllegalArgumentException(
          "The body needs effects: a list of objects, each with a session and a call");
    }
    return Api.json(
        admin.resolveAll(
            effects
                .valueStream()
                .map(effect ->
                    new Admin.Effect(
                        SessionId.parse(effect.path("session").asText()),
                        effect.path("call").asText()))
                .toList(),
            body.resolution(),
            body.operator()));
  }
}
