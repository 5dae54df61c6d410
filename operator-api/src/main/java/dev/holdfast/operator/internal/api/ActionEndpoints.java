package dev.holdfast.operator.internal.api;

import static dev.holdfast.operator.internal.api.Endpoint.ADMINISTER;
import static dev.holdfast.operator.internal.api.Endpoint.APPROVE;
import static dev.holdfast.operator.internal.api.Endpoint.OPERATE;

import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Approval;
import dev.holdfast.session.SessionId;
import java.util.List;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** An operator's actions on one session. */
record ActionEndpoints(LocalAdmin admin) {
  List<Endpoint> all() {
    return List.of(
        Endpoint.onSession(OPERATE, "POST", "/resolve", this::resolve),
        Endpoint.onSession(APPROVE, "POST", "/approve", this::approve),
        Endpoint.onSession(OPERATE, "POST", "/cancel", this::cancel),
        Endpoint.onSession(OPERATE, "POST", "/withdraw", this::withdraw),
        Endpoint.onSession(OPERATE, "POST", "/resume", this::resume),
        Endpoint.onSession(OPERATE, "POST", "/fork", this::fork),
        Endpoint.onSession(OPERATE, "POST", "/repair", this::repair),
        Endpoint.onSession(ADMINISTER, "POST", "/erase", this::erase));
  }

  private HttpResponse resolve(Exchange exchange, SessionId id) {
    Fields body = new Fields(exchange, "call", "outcome", "result", "reason", "operator");
    admin.resolve(id, body.text("call"), body.resolution(), body.operator());
    return Api.done();
  }

  private HttpResponse approve(Exchange exchange, SessionId id) {
    Fields body = new Fields(exchange, "call", "approved", "comment", "operator");
    admin.answer(
        id,
        body.text("call"),
        new Approval(
            body.flag("approved"), body.operator(), body.optionalText("comment").orElse("")));
    return Api.done();
  }

  private HttpResponse cancel(Exchange exchange, SessionId id) {
    Fields body = new Fields(exchange, "turn", "reason", "operator");
    admin.cancel(
        id,
        body.value("turn").isNull() ? null : body.number("turn"),
        body.operator(),
        body.optionalText("reason").orElse(""));
    return Api.done();
  }

  private HttpResponse withdraw(Exchange exchange, SessionId id) {
    Fields body = new Fields(exchange, "request", "operator");
    Futures.join(admin.operations().withdraw(id, body.text("request"), body.operator()));
    return Api.done();
  }

  private HttpResponse resume(Exchange exchange, SessionId id) {
    Fields body = new Fields(exchange, "turn", "operator");
    admin.resume(id, body.number("turn"), body.operator());
    return Api.done();
  }

  private HttpResponse fork(Exchange exchange, SessionId id) {
    Fields body = new Fields(exchange, "turn", "name", "operator");
    return Api.json(
            Api.object(
                "id", admin.fork(id, body.number("turn"), body.text("name"), body.operator())))
        .withStatus(201);
  }

  private HttpResponse repair(Exchange exchange, SessionId id) {
    Fields body = new Fields(exchange, "from", "operator");
    return Api.json(Api.object("receipts", admin.repair(id, body.backup(), body.operator())));
  }

  private HttpResponse erase(Exchange exchange, SessionId id) {
    admin.erase(id, new Fields(exchange, "operator").operator());
    return Api.done();
  }
}
