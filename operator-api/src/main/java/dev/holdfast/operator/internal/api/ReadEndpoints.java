package dev.holdfast.operator.internal.api;

import static dev.holdfast.operator.internal.api.Endpoint.CALL_OR_VIEW;
import static dev.holdfast.operator.internal.api.Endpoint.VIEW;

import dev.holdfast.operator.Role;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.SessionSummary;
import dev.holdfast.session.archive.StateAt;
import dev.holdfast.session.archive.TimelineEntry;
import java.util.List;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** Lists and inspects sessions. */
record ReadEndpoints(LocalAdmin admin, TurnEndpoints turns) {
  private static final long MAX_PAGE = 1000;
  private static final long PAGE = 100;

  List<Endpoint> all() {
    return List.of(
        new Endpoint(VIEW, "GET", "/sessions", this::sessions),
        Endpoint.onSession(VIEW, "GET", "", (exchange, id) -> Api.json(admin.detail(id))),
        Endpoint.onSession(VIEW, "GET", "/summary", (exchange, id) -> Api.json(admin.summary(id))),
        Endpoint.onSession(CALL_OR_VIEW, "GET", "/waiting", this::waiting),
        Endpoint.onSession(VIEW, "GET", "/timeline", this::timeline),
        Endpoint.onSession(VIEW, "GET", "/state", this::state),
        Endpoint.onSession(
            VIEW,
            "GET",
            "/replay",
            (exchange, id) ->
                Api.json(
                    admin.replay(
                        id, exchange.number("to", 0, Long.MAX_VALUE).orElse(Long.MAX_VALUE)))),
        Endpoint.onSession(
            VIEW,
            "GET",
            "/divergence",
            (exchange, id) ->
                Api.json(Api.object("divergence", admin.divergence(id).orElse(null)))),
        new Endpoint(VIEW, "GET", "/receipts", this::receipts));
  }

  private HttpResponse sessions(Exchange exchange) {
    int limit = limit(exchange);
    List<SessionSummary> page =
        admin.sessions(
            exchange.status().orElse(null),
            exchange.query("prefix").orElse(""),
            exchange.query("after").map(SessionId::parse).orElse(null),
            limit);
    return Api.json(
        Api.object(
            "sessions", page, "next", page.size() < limit ? null : page.get(limit - 1).id()));
  }

  /** A mere caller may ask only about the agents that it can call. */
  private HttpResponse waiting(Exchange exchange, SessionId id) {
    if (!exchange.identity().orElseThrow().operator().may(Role.VIEW)) {
      var _ = turns.agent(id);
    }
    return Api.json(admin.waitingFor(id));
  }

  private HttpResponse timeline(Exchange exchange, SessionId id) {
    long from = exchange.number("from", 1, Long.MAX_VALUE - MAX_PAGE).orElse(1L);
    long to = from + limit(exchange) - 1;
    List<TimelineEntry> entries = admin.timeline(id, from, to);
    boolean full = !entries.isEmpty() && entries.getLast().sequence() == to;
    return Api.json(Api.object("entries", entries, "next", full ? to + 1 : null));
  }

  private HttpResponse state(Exchange exchange, SessionId id) {
    StateAt state =
        admin.stateAfterTurn(id, exchange.number("turn", 1, Long.MAX_VALUE).orElse(null));
    return Api.json(
        Api.object(
            "turns",
            state.turns(),
            "digest",
            state.state().digest(),
            "tokens",
            state.tokens(),
            "state",
            state.toStreamedJson()));
  }

  private HttpResponse receipts(Exchange exchange) {
    int limit = limit(exchange);
    List<StoredReceipt> page =
        admin.receipts(
            exchange.query("stream").orElse(null),
            exchange.number("before", 0, Long.MAX_VALUE).orElse(Long.MAX_VALUE),
            limit);
    return Api.json(
        Api.object(
            "receipts", page, "next", page.size() < limit ? null : page.get(limit - 1).id()));
  }

  private static int limit(Exchange exchange) {
    return exchange.number("limit", 1, MAX_PAGE).orElse(PAGE).intValue();
  }
}
