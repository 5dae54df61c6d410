package dev.holdfast.operator.internal.api;

import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionId;
import java.util.List;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** An operator's actions on one session. */
record ActionEndpoints(LocalAdmin admin) {
  List<Endpoint> all() {
    return List.of(
        Endpoint.onSession("POST", "/resolve", this::resolve),
        Endpoint.onSession("POST", "/approve", this::approve),
        Endpoint.onSession("POST", "/cancel", this::cancel),
        Endpoint.onSession("POST", "/withdraw", this::withdraw),
        Endpoint.onSession("POST", "/resume", this::resume),
        Endpoint.onSession("POST", "/fork", this::fork),
        Endpoint.onSession("POST", "/repair", this::repair),
        Endpoint.onSession("POST", "/erase", this::erase));
  }

  private HttpResponse resolve(Exchange exchange, SessionId id) {
    Fields body = new Fields(exchange, "call", "outcome", "result", "reason", "operator");
    Resolution resolution =
        switch (body.text("outcome")) {
          case "done" -> new Resolution.Happened(body.value("result"));
          case "failed" -> new Resolution.Failed(body.text("reason"));
          case "not-performed" -> new Resolution.NotPerformed();
          case "retry" -> new Resolution.SendAgain();
          default ->
              throw new IllegalArgumentException(
                  "The outcome is done, failed, not-performed or retry");
        };
    admin.resolve(id, body.text("call"), resolution, body.operator());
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
