package dev.holdfast.session.internal.turn;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One call of a user's step, tool or lookup, within its timeout. */
final class Invocation {
  /** How it ended. */
  sealed interface Outcome {}

  record Returned(@Nullable Object value) implements Outcome {}

  record Threw(Throwable thrown) implements Outcome {}

  /** It has been interrupted, and {@code late} completes when it ends. */
  record TimedOut(String why, CompletableFuture<Outcome> late) implements Outcome {}

  private Invocation() {}

  static Outcome run(Callable<?> work, @Nullable Duration timeout, Executor threads) {
    if (timeout == null) {
      return run(work);
    }
    CompletableFuture<Thread> worker = new CompletableFuture<>();
    CompletableFuture<Outcome> outcome =
        CompletableFuture.supplyAsync(
            () -> {
              worker.complete(Thread.currentThread());
              return run(work);
            },
            threads);
    return Times.within(timeout, outcome)
        .orElseGet(
            () -> {
              worker.join().interrupt();
              return new TimedOut(
                  "it gave no result within " + TimeUnit.MILLISECONDS.convert(timeout) + " ms",
                  outcome);
            });
  }

  private static Outcome run(Callable<?> work) {
    try {
      return new Returned(work.call());
    } catch (Throwable thrown) {
      return new Threw(thrown);
    }
  }
}
