package dev.holdfast.operator.internal.api;

import static dev.holdfast.operator.internal.api.Endpoint.OPERATE;
import static dev.holdfast.operator.internal.api.Endpoint.VIEW;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Operations;
import dev.holdfast.session.Schedule;
import dev.holdfast.session.ScheduleStatus;
import dev.holdfast.session.Schedules;
import dev.holdfast.session.SessionId;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** Schedules and limits, which belong to no one session. */
record ScheduleEndpoints(Operations operations, TurnEndpoints turns) {
  private static final String ONE = "/schedules/{schedule}";

  List<Endpoint> all() {
    Schedules schedules = operations.schedules();
    return List.of(
        new Endpoint(
            VIEW,
            "GET",
            "/limits",
            exchange -> Api.json(Api.object("limits", Futures.join(operations.limits())))),
        new Endpoint(
            VIEW,
            "GET",
            "/schedules",
            exchange -> Api.json(Api.object("schedules", Futures.join(schedules.list())))),
        new Endpoint(OPERATE, "POST", ONE, this::put),
        new Endpoint(
            OPERATE, "POST", ONE + "/pause", exchange -> Api.json(act(exchange, schedules::pause))),
        new Endpoint(
            OPERATE,
            "POST",
            ONE + "/resume",
            exchange -> Api.json(act(exchange, schedules::resume))),
        new Endpoint(
            OPERATE,
            "POST",
            ONE + "/trigger",
            exchange -> Api.json(act(exchange, schedules::trigger))),
        new Endpoint(
            OPERATE,
            "POST",
            ONE + "/remove",
            exchange -> {
              act(exchange, schedules::remove);
              return Api.done();
            }));
  }

  private HttpResponse put(Exchange exchange) {
    // A schedule sends whatever request it is given.
    exchange.identity().orElseThrow().require(Endpoint.CALL);
    Fields body =
        new Fields(exchange, "session", "request", "cron", "zone", "interval", "overlap", "missed");
    SessionId id = SessionId.parse(body.text("session"));
    return Api.json(
        put(
            name(exchange),
            schedule(body),
            turns.agent(id),
            id,
            body.required("request"),
            body.operator()));
  }

  private <I> ScheduleStatus put(
      String name,
      Schedule schedule,
      OpenAgent<I> agent,
      SessionId id,
      JsonNode request,
      String operator) {
    return Futures.join(
        operations
            .schedules()
            .put(
                name,
                schedule,
                agent.sessions().get(id.name()),
                TurnEndpoints.request(request, agent),
                operator));
  }

  private static Schedule schedule(Fields body) {
    try {
      Optional<String> cron = body.optionalText("cron");
      return new Schedule(
          cron.orElse(null),
          cron.isPresent() ? ZoneId.of(body.text("zone")) : ZoneOffset.UTC,
          body.optionalText("interval").map(Duration::parse).orElse(null),
          rule(body, "overlap", Schedule.Overlap.SKIP),
          rule(body, "missed", Schedule.Missed.LATEST));
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(
          "A zone is written like Europe/Paris, and an interval like PT15M. " + e.getMessage(), e);
    }
  }

  private static <E extends Enum<E>> E rule(Fields body, String field, E otherwise) {
    Map<String, E> rules = new TreeMap<>();
    for (E rule : otherwise.getDeclaringClass().getEnumConstants()) {
      rules.put(rule.name().toLowerCase(Locale.ROOT), rule);
    }
    return body.optionalText(field)
        .map(name ->
            Optional.ofNullable(rules.get(name))
                .orElseThrow(
                    () -> new IllegalArgumentException(field + " is one of " + rules.keySet())))
        .orElse(otherwise);
  }

  private static <T> T act(
      Exchange exchange, BiFunction<String, String, CompletionStage<T>> action) {
    return Futures.join(action.apply(name(exchange), new Fields(exchange, "operator").operator()));
  }

  private static String name(Exchange exchange) {
    return Urls.fromSegment(exchange.path().split("/", -1)[2]);
  }
}
