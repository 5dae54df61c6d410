package dev.holdfast.operator.internal.http;

import dev.holdfast.operator.admin.LocalAdmin;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.headers.RawHeader;
import org.apache.pekko.http.javadsl.server.Directives;
import org.apache.pekko.http.javadsl.server.Route;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.util.ByteString;

/**
 * Reads a request within bounds of size and time, then has a site answer it where that may block.
 */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
public record RequestReader(ActorSystem<?> system, LocalAdmin admin, long maxBodyBytes) {
  /** Enough for a sign-in. */
  private static final long STRANGER_BYTES = 16 << 10;

  /**
   * A client that is cut off while it sends may never see the refusal, so this much more is read
   * and dropped.
   */
  private static final long DRAINED_BYTES = 32 << 20;

  private static final Duration BODY_TIME = Duration.ofSeconds(30);

  /** Under the minute after which Pekko HTTP closes a silent connection. */
  private static final long ANSWER_SECONDS = 55;

  private record Body(ByteString kept, long size) {}

  /** Takes whole segments only, so that a neighbour such as {@code api-docs} is left alone. */
  public Route route(String folder, Site site) {
    return Directives.pathPrefix(
        folder,
        () ->
            Directives.extractUnmatchedPath(path ->
                path.isEmpty() || path.startsWith("/") ? take(site, path) : Directives.reject()));
  }

  private Route take(Site site, String path) {
    return Directives.withoutRequestTimeout(() ->
        Directives.extractRequest(
            request -> Directives.completeWithFuture(answer(site, request, path))));
  }

  private CompletionStage<HttpResponse> answer(Site site, HttpRequest request, String path) {
    Optional<Identity> identity = site.identify(request);
    long limit = identity.isPresent() ? maxBodyBytes : STRANGER_BYTES;
    return request
        .entity()
        .withoutSizeLimit()
        .getDataBytes()
        .completionTimeout(BODY_TIME)
        .scan(
            new Body(ByteString.emptyByteString(), 0),
            (body, more) -> {
              long size = body.size + more.size();
              return new Body(
                  size > limit ? ByteString.emptyByteString() : body.kept.concat(more), size);
            })
        .takeWhile(body -> body.size <= limit + DRAINED_BYTES, true)
        .runWith(Sink.<Body>last(), system)
        .exceptionally(cut -> {
          throw new Problem(
              Problem.Kind.BAD_REQUEST,
              "The request's body did not arrive whole within " + BODY_TIME.toSeconds() + " s");
        })
        .thenCompose(body ->
            admin
                .inBackground(() ->
                    site.answer(
                        new Exchange(
                            request, identity, path, body.size > limit ? null : body.kept, limit)))
                .orTimeout(ANSWER_SECONDS, TimeUnit.SECONDS))
        .exceptionally(failure -> site.explain(Problem.of(failure)))
        .thenApply(response ->
            response
                .addHeader(RawHeader.create("Cache-Control", "no-store"))
                .addHeader(RawHeader.create("X-Content-Type-Options", "nosniff")));
  }
}
