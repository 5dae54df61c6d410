package dev.holdfast.operator.desk;

import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;

/** Waits for the library's asynchronous calls. */
public final class Stages {
  private Stages() {}

  /** The result, or the failure as it was thrown. */
  public static <T> T join(CompletionStage<T> stage) {
    try {
      return stage.toCompletableFuture().join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /**
   * As {@link #join}, but gives {@code otherwise} once {@code patience} has run out. The work goes
   * on.
   */
  public static <T> T within(Duration patience, CompletionStage<T> stage, T otherwise) {
    return join(
        stage
            .toCompletableFuture()
            .copy()
            .completeOnTimeout(otherwise, patience.toNanos(), TimeUnit.NANOSECONDS));
  }

  /** False if {@code patience} ran out, which cancels the call. Its failure is thrown. */
  public static boolean doneWithin(Duration patience, CompletionStage<?> call) {
    return within(patience, call.thenApply(result -> true), false)
        || !call.toCompletableFuture().cancel(false);
  }
}
