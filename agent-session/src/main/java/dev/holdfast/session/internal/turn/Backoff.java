package dev.holdfast.session.internal.turn;

import dev.holdfast.session.Retry;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** The pauses between the attempts of one call. */
final class Backoff {
  /** A longer pause suspends the turn, which then holds no thread or slot. */
  private static final long BRIEF_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private static final Duration MAX_RETRY_AFTER = Duration.ofDays(1);

  private final Scope scope;
  private final Execution execution;
  private final String position;
  private final Retry policy;

  Backoff(Scope scope, String position, Retry policy) {
    this.scope = scope;
    this.execution = scope.execution;
    this.position = position;
    this.policy = policy;
  }

  /** When to try again after this many failures. With none, only {@code retryAfter} counts. */
  long end(int failures, Duration retryAfter) {
    double full =
        Math.min(
            (double) TimeUnit.MILLISECONDS.convert(policy.cap()),
            Math.scalb((double) TimeUnit.MILLISECONDS.convert(policy.backoff()), failures - 1));
    // Seeded by the call, so that sessions spread out and yet a test runs the same each time.
    double share =
        new SplittableRandom(
                Objects.hash(
                    execution.sessionId.toString(), execution.turn.number(), position, failures))
            .nextDouble();
    Duration own =
        Duration.ofMillis(failures == 0 ? 0 : (long) (full * (1 - policy.jitter() * share)));
    return Times.after(
        execution.outside.clock(),
        Collections.max(List.of(own, Collections.min(List.of(retryAfter, MAX_RETRY_AFTER)))));
  }

  /** Returns when {@code end} has come or {@code cancelled} holds, or else suspends the turn. */
  void await(long end, BooleanSupplier cancelled) {
    RunContext outside = execution.outside;
    long left = TimeUnit.MILLISECONDS.toNanos(end - outside.clock().millis());
    long start = outside.nanos();
    LongSupplier remaining = () -> left - (outside.nanos() - start);
    if (left > 0 && left <= BRIEF_NANOS && !cancelled.getAsBoolean() && outside.allowsNewCalls()) {
      outside.await(new CompletableFuture<>(), left);
    }
    boolean passed =
        left <= BRIEF_NANOS
            || execution.pauses.await(
                () -> remaining.getAsLong() <= 0 || cancelled.getAsBoolean(), remaining, 0);
    if (!passed && !cancelled.getAsBoolean()) {
      throw scope.suspend(position);
    }
  }
}
