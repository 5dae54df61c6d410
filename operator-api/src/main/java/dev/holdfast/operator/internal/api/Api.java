package dev.holdfast.operator.internal.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Bundled;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.operator.internal.http.Site;
import dev.holdfast.operator.internal.http.Token;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.jspecify.annotations.Nullable;

/** Checks the token, and finds the endpoint. */
public final class Api implements Site {
  private final Token token;
  private final List<Endpoint> endpoints = new ArrayList<>();

  public Api(LocalAdmin admin, Token token, Map<String, OpenAgent<?>> agents, Duration keepAlive) {
    this.token = token;
    endpoints.addAll(new ReadEndpoints(admin).all());
    endpoints.addAll(new ActionEndpoints(admin).all());
    TurnEndpoints turns = new TurnEndpoints(agents, keepAlive);
    endpoints.addAll(turns.all());
    endpoints.addAll(new ScheduleEndpoints(admin.operations(), turns).all());
    endpoints.addAll(new StoreEndpoints(admin, keepAlive).all());
    endpoints.add(
        new Endpoint(
            "GET",
            "/openapi.json",
            exchange ->
                HttpResponse.create()
                    .withEntity(ContentTypes.APPLICATION_JSON, Bundled.text("openapi.json"))));
  }

  /** Each as its method and path. */
  public List<String> endpoints() {
    return endpoints.stream().map(endpoint -> endpoint.method() + " " + endpoint.path()).toList();
  }

  @Override
  public boolean trusts(HttpRequest request) {
    return token.isCarriedBy(request);
  }

  @Override
  public HttpResponse answer(Exchange exchange) {
    if (!trusts(exchange.request())) {
      throw Token.refusal(exchange.request());
    }
    exchange.refuseCrossSite();
    List<Endpoint> here =
        endpoints.stream().filter(endpoint -> endpoint.isAt(exchange.path())).toList();
    if (here.isEmpty()) {
      throw new Problem(
          Problem.Kind.NOT_FOUND, "The API has no path " + exchange.path() + ". See openapi.json.");
    }
    for (Endpoint endpoint : here) {
      if (endpoint.method().equals(exchange.method())) {
        return endpoint.handler().apply(exchange);
      }
    }
    String allowed = here.stream().map(Endpoint::method).collect(Collectors.joining(", "));
    return failure(new Problem(Problem.Kind.METHOD_NOT_ALLOWED, "This path takes " + allowed))
        .addHeader(RawHeader.create("Allow", allowed));
  }

  @Override
  public HttpResponse explain(Problem problem) {
    return failure(problem);
  }

  public static HttpResponse failure(Problem problem) {
    HttpResponse response = json(error(problem)).withStatus(problem.kind().status());
    return problem.kind() == Problem.Kind.UNAUTHORIZED
        ? response.addHeader(RawHeader.create("WWW-Authenticate", "Bearer realm=\"holdfast\""))
        : response;
  }

  static ObjectNode error(Problem problem) {
    return object("error", object("type", problem.kind(), "message", problem.message()));
  }

  static HttpResponse json(Object value) {
    return HttpResponse.create()
        .withEntity(ContentTypes.APPLICATION_JSON, Views.line(value) + "\n");
  }

  static HttpResponse done() {
    return HttpResponse.create().withStatus(204);
  }

  /** Names and values in turn. */
  public static ObjectNode object(@Nullable Object... pairs) {
    ObjectNode object = Views.JSON.createObjectNode();
    for (int i = 0; i < pairs.length; i += 2) {
      object.putPOJO(String.valueOf(pairs[i]), pairs[i + 1]);
    }
    return object;
  }
}
