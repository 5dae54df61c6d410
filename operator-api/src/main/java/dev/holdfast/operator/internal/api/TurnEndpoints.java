package dev.holdfast.operator.internal.api;

import static dev.holdfast.operator.internal.api.Endpoint.CALL;
import static dev.holdfast.operator.internal.api.Endpoint.CALL_OR_VIEW;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.admin.TimedCalls;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Progress;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.MediaTypes;
import org.apache.pekko.stream.javadsl.JavaFlowSupport;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;

/** What a session's client does: turns, signals and progress. */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
record TurnEndpoints(Map<String, OpenAgent<?>> agents, Duration keepAlive, OpenStreams streams) {
  private static final long WAIT_SECONDS = 30;
  private static final long MAX_WAIT_SECONDS = 45;

  /** Under the time after which any request is answered as unanswered. */
  private static final Duration MAX_STORING = Duration.ofSeconds(50);

  List<Endpoint> all() {
    return List.of(
        Endpoint.onSession(CALL, "POST", "/turns", (exchange, id) -> turn(exchange, id, agent(id))),
        Endpoint.onSession(CALL, "POST", "/signals", this::signal),
        Endpoint.onSession(CALL_OR_VIEW, "GET", "/progress", this::progress));
  }

  private static <I> HttpResponse turn(Exchange exchange, SessionId id, OpenAgent<I> agent) {
    String key = key(exchange);
    Duration wait =
        Duration.ofSeconds(exchange.number("wait", 0, MAX_WAIT_SECONDS).orElse(WAIT_SECONDS));
    I request = request(new Fields(exchange, "request").required("request"), agent);
    Session<I, ?> session = agent.sessions().get(id.name());
    long started = System.nanoTime();
    // 202 promises that the turn will finish unattended, so its request must be durable first.
    if (!TimedCalls.doneWithin(MAX_STORING, session.submit(key, request))) {
      throw new SessionException.Unanswered(
          "Session "
              + id
              + " has not stored this request, since its node or the store is away. Send it again with the same key.");
    }
    if (!wait.isZero()) {
      CompletionStage<?> reply = session.ask(key, request);
      if (TimedCalls.doneWithin(wait.minusNanos(System.nanoTime() - started), reply)) {
        return Api.json(
            Api.object("status", "finished", "reply", agent.values().write(Futures.join(reply))));
      }
    }
    return Api.json(Api.object("status", "accepted")).withStatus(202);
  }

  @SuppressWarnings({
    "unchecked",
    "NullAway"
  }) // It was read as the agent's request type, from JSON that is not null.
  static <I> I request(JsonNode json, OpenAgent<I> agent) {
    try {
      return (I) agent.values().read(json, agent.requestType());
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "The request does not fit this agent: " + e.getMessage(), e);
    }
  }

  private HttpResponse signal(Exchange exchange, SessionId id) {
    Fields body = new Fields(exchange, "name", "value");
    Futures.join(
        agent(id)
            .sessions()
            .get(id.name())
            .signal(key(exchange), body.text("name"), body.value("value")));
    return Api.done();
  }

  private HttpResponse progress(Exchange exchange, SessionId id) {
    Session<?, ?> session = agent(id).sessions().get(id.name());
    Flow.Publisher<Progress> events =
        exchange
            .header("Last-Event-ID")
            .or(() -> exchange.query("after").map(after -> after.equals("start") ? "" : after))
            .map(session::progressAfter)
            .orElseGet(session::progress);
    return HttpResponse.create()
        .withEntity(
            HttpEntities.create(
                MediaTypes.TEXT_EVENT_STREAM.toContentType(),
                streams.admit(
                    JavaFlowSupport.Source.fromPublisher(events)
                        .map(progress -> "id: " + progress.id() + "\ndata: " + Views.line(progress))
                        .recover(
                            new org.apache.pekko.japi.pf.PFBuilder<Throwable, String>()
                                .matchAny(failure ->
                                    "event: error\ndata: "
                                        + Views.line(Api.error(Problem.of(failure))))
                                .build())
                        .prepend(Source.single(": watching"))
                        .keepAlive(keepAlive, () -> ":")
                        .map(event -> ByteString.fromString(event + "\n\n")))));
  }

  OpenAgent<?> agent(SessionId id) {
    OpenAgent<?> agent = agents.get(id.agent());
    if (agent == null) {
      throw new Problem(
          Problem.Kind.NOT_FOUND,
          "This node takes no turns for an agent "
              + id.agent()
              + (agents.isEmpty()
                  ? ", or for any other"
                  : ", only for " + new TreeSet<>(agents.keySet())));
    }
    return agent;
  }

  private static String key(Exchange exchange) {
    return exchange
        .header("Idempotency-Key")
        .orElseThrow(() ->
            new IllegalArgumentException(
                "Send an Idempotency-Key header, and the same one with every retry"));
  }
}
