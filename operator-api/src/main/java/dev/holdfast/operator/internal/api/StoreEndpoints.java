package dev.holdfast.operator.internal.api;

import static dev.holdfast.operator.internal.api.Endpoint.ADMINISTER;
import static dev.holdfast.operator.internal.api.Endpoint.OPERATE;
import static dev.holdfast.operator.internal.api.Endpoint.VIEW;

import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.admin.TimedCalls;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Problem;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpEntities;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.stream.javadsl.Source;
import org.apache.pekko.util.ByteString;

/** Work on the whole store. */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
record StoreEndpoints(LocalAdmin admin, Duration keepAlive) {
  List<Endpoint> all() {
    return List.of(
        new Endpoint(
            VIEW,
            "GET",
            "/store",
            exchange -> Api.json(Api.object("id", admin.storeId(), "health", admin.health()))),
        new Endpoint(OPERATE, "POST", "/store/verify", this::verify),
        new Endpoint(OPERATE, "POST", "/store/repair", this::repair),
        new Endpoint(ADMINISTER, "POST", "/store/rewrite", this::rewrite),
        new Endpoint(ADMINISTER, "POST", "/store/waive-mirror", this::waiveMirror),
        new Endpoint(ADMINISTER, "POST", "/store/accept-head", this::acceptHead),
        new Endpoint(ADMINISTER, "POST", "/store/backup", this::backup));
  }

  private HttpResponse verify(Exchange exchange) {
    return slowly(() -> admin.verify(checked -> {}));
  }

  private HttpResponse repair(Exchange exchange) {
    Fields body = new Fields(exchange, "from", "operator");
    return slowly(
        () -> Api.object("receipts", admin.repair(body.backup(), body.operator(), checked -> {})));
  }

  private HttpResponse rewrite(Exchange exchange) {
    Fields body = new Fields(exchange, "from");
    return slowly(
        () -> Api.object("receipts", admin.repairWithRewrite(body.backup(), checked -> {})));
  }

  private HttpResponse waiveMirror(Exchange exchange) {
    admin.waiveMirror(new Fields(exchange, "operator").operator());
    return Api.json(Api.object("waived", true));
  }

  private HttpResponse acceptHead(Exchange exchange) {
    Fields body = new Fields(exchange, "stream", "from", "operator");
    return Api.json(admin.acceptHead(body.text("stream"), body.operator(), body.backup()));
  }

  private HttpResponse backup(Exchange exchange) {
    String folder = Exchange.folder(new Fields(exchange, "folder").text("folder"));
    return slowly(() -> admin.backup(folder, copied -> {}));
  }

  /**
   * Work that outlasts a connection's limit answers 200 and spaces, then its result or its error.
   */
  private HttpResponse slowly(Supplier<Object> work) {
    CompletableFuture<Object> result = admin.inBackground(work);
    Optional<Object> soon =
        TimedCalls.within(keepAlive, result.thenApply(Optional::of), Optional.empty());
    return soon.map(Api::json)
        .orElseGet(() ->
            HttpResponse.create()
                .withEntity(
                    HttpEntities.create(
                        ContentTypes.APPLICATION_JSON,
                        Source.completionStage(
                                result.exceptionally(failure -> Api.error(Problem.of(failure))))
                            .map(value -> ByteString.fromString(Views.line(value) + "\n"))
                            .keepAlive(keepAlive, () -> ByteString.fromString(" ")))));
  }
}
