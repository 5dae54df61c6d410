package dev.holdfast.operator.internal.api;

import dev.holdfast.operator.internal.http.Problem;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.stream.javadsl.Source;

/** Bounds the streams that are open at once. */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class OpenStreams {
  private static final long START_SECONDS = 10;

  private final int max;
  private final Semaphore places;

  OpenStreams(int max) {
    this.max = max;
    this.places = new Semaphore(max);
  }

  /** {@code stream}, which holds a place until it ends. */
  <T> Source<T, ?> admit(Source<T, ?> stream) {
    if (!places.tryAcquire()) {
      throw new Problem(
          Problem.Kind.OVERLOADED,
          "This node has "
              + max
              + " progress streams open, the most that holdfast.http.max-progress-streams and its server's connections allow");
    }
    // A response whose client has gone is never started, so its place comes back after a while.
    CompletableFuture<CompletionStage<?>> started = new CompletableFuture<>();
    var _ =
        started
            .orTimeout(START_SECONDS, TimeUnit.SECONDS)
            .thenCompose(ended -> ended)
            .whenComplete((_, _) -> places.release());
    return stream.watchTermination((_, ended) -> started.complete(ended));
  }
}
