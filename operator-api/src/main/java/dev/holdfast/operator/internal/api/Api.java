package dev.holdfast.operator.internal.api;

import static dev.holdfast.operator.internal.api.Endpoint.CALL_OR_VIEW;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Bundled;
import dev.holdfast.operator.internal.http.Credentials;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Identity;
import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.operator.internal.http.Site;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.Connection;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** Finds the endpoint, and checks the caller's role. */
public final class Api implements Site {
  private final Credentials credentials;
  private final List<Endpoint> endpoints = new ArrayList<>();

  public Api(
      LocalAdmin admin,
      Credentials credentials,
      Map<String, OpenAgent<?>> agents,
      Duration keepAlive,
      int maxStreams) {
    this.credentials = credentials;

    endpoints.addAll(new ActionEndpoints(admin).all());
    endpoints.addAll(new DoubtEndpoints(admin).all());
    TurnEndpoints turns = new TurnEndpoints(agents, keepAlive, new OpenStreams(maxStreams));
    endpoints.addAll(turns.all());
    endpoints.addAll(new ReadEndpoints(admin, turns).all());
    endpoints.addAll(new ScheduleEndpoints(admin.operations(), turns).all());
    endpoints.addAll(new StoreEndpoints(admin, keepAlive).all());
    endpoints.add(
        new Endpoint(
            CALL_OR_VIEW,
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
  public Optional<Identity> identify(HttpRequest request) {
    return credentials.identify(request);
  }

  @Override
  public HttpResponse answer(Exchange exchange) {
    Identity identity =
        exchange.identity().orElseThrow(() -> credentials.refusal(exchange.request()));
    exchange.refuseCrossSite();
    List<Endpoint> here =
        endpoints.stream().filter(endpoint -> endpoint.isAt(exchange.path())).toList();
    if (here.isEmpty()) {
      throw new Problem(
          Problem.Kind.NOT_FOUND, "The API has no path " + exchange.path() + ". See openapi.json.");
    }
    for (Endpoint endpoint : here) {
      if (endpoint.method().equals(exchange.method())) {
        identity.require(endpoint.roles());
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
    return switch (problem.kind()) {
      case UNAUTHORIZED ->
          response.addHeader(RawHeader.create("WWW-Authenticate", "Bearer realm=\"holdfast\""));
      // A client that is turned away must not go on holding one of the server's connections.
      case OVERLOADED -> response.addHeader(Connection.create("close"));
      default -> response;
    };
  }

  static ObjectNode error(Problem problem) {
    return object("error", object("type", problem.kind(), "message", problem.message()));
  }

  /** In pieces, so that a large state is never copied whole. */
  static HttpResponse json(Object value) {
    List<ByteString> pieces = new ArrayList<>();
    Views.writeLine(Views.JSON.writer(), value, piece -> pieces.add(ByteString.fromString(piece)));
    return HttpResponse.create()
        .withEntity(
            pieces.size() <= 2
                ? HttpEntities.create(
                    ContentTypes.APPLICATION_JSON,
                    pieces.stream().reduce(ByteString::concat).orElseThrow())
                : HttpEntities.create(
                    ContentTypes.APPLICATION_JSON,
                    pieces.stream().mapToLong(ByteString::size).sum(),
                    Source.from(pieces)));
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
