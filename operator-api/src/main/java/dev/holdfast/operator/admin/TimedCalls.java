package dev.holdfast.operator.admin;

import dev.holdfast.persistence.concurrent.Futures;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;

/** Waits a limited time for the library's asynchronous calls. */
public final class TimedCalls {
  private TimedCalls() {}

  /** The result, or {@code otherwise} once {@code limit} has run out. The work goes on. */
  public static <T> T within(Duration limit, CompletionStage<T> stage, T otherwise) {
    return Futures.join(
        stage
            .toCompletableFuture()
            .copy()
            .completeOnTimeout(otherwise, limit.toNanos(), TimeUnit.NANOSECONDS));
  }

  /** False if {@code limit} ran out, which cancels the call. Its failure is thrown. */
  public static boolean doneWithin(Duration limit, CompletionStage<?> call) {
    return within(limit, call.thenApply(result -> true), false)
        || !call.toCompletableFuture().cancel(false);
  }
}
