package dev.holdfast.session.internal.turn;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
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

  /**
   * Work that {@code cancel} can end counts as timed out then, even if it ignores its interrupt.
   */
  static Outcome run(
      Callable<?> work,
      @Nullable Duration timeout,
      @Nullable CompletableFuture<?> cancel,
      Execution execution) {
    if (timeout == null && cancel == null) {
      return run(work);
    }
    RunContext outside = execution.outside;
    Callable<?> carried = execution.context.carry(work);
    CompletableFuture<Thread> worker = new CompletableFuture<>();
    CompletableFuture<Outcome> outcome =
        CompletableFuture.supplyAsync(
            () -> {
              worker.complete(Thread.currentThread());
              return run(carried);
            },
            outside.threads());
    CompletableFuture<?> over = cancel == null ? outcome : CompletableFuture.anyOf(outcome, cancel);
    if (timeout == null) {
      outside.await(over);
    } else {
      outside.await(over, TimeUnit.NANOSECONDS.convert(timeout));
    }
    if (outcome.isDone()) {
      return outcome.join();
    }
    outside.await(worker).interrupt();
    return new TimedOut(
        timeout == null
            ? "it was cancelled"
            : "it gave no result within " + TimeUnit.MILLISECONDS.convert(timeout) + " ms",
        outcome);
  }

  private static Outcome run(Callable<?> work) {
    try {
      return new Returned(work.call());
    } catch (Throwable thrown) {
      return new Threw(thrown);
    }
  }
}
