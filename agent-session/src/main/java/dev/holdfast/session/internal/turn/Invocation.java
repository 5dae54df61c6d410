package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Call;
import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.internal.effect.Attempts;
import dev.holdfast.session.internal.effect.LostAnswers;
import dev.holdfast.session.internal.record.Result;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Calls a user's step or tool, with its timeout and retries. */
final class Invocation {
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(1);
  private static final long STOP_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Execution execution;
  private final Call<?> call;

  Invocation(Execution execution, Call<?> call) {
    this.execution = execution;
    this.call = call;
  }

  /** A step's outcome, which is never unknown. */
  Result step(Callable<?> work) {
    for (int attempt = 1; ; attempt++) {
      try {
        return encode(timed(work));
      } catch (Throwable thrown) {
        execution.passOnIfFatal(thrown);
        execution.checkHalt();
        if (attempt >= call.attempts()) {
          return Result.failed(
              Failure.of(
                  thrown instanceof TookTooLong
                      ? new TimeoutException(thrown.getMessage())
                      : thrown));
        }
        if (!backOff(attempt)) {
          throw execution.halt(new Ending.Stopped());
        }
      }
    }
  }

  /** An effect's outcome. Only a failure that the tool itself reports is tried again here. */
  Attempts.Fate effect(Callable<?> work) {
    for (int attempt = 1; ; attempt++) {
      try {
        return new Attempts.Known(encode(timed(work)));
      } catch (TookTooLong e) {
        return new Attempts.Unknown(String.valueOf(e.getMessage()));
      } catch (Error e) {
        return new Attempts.Unknown("the tool was cut short by " + e.getClass().getName());
      } catch (Exception e) {
        Optional<String> lost = LostAnswers.in(e);
        if (lost.isPresent()) {
          return new Attempts.Unknown(lost.get());
        }
        if (attempt >= call.attempts()) {
          return new Attempts.Known(Result.failed(Failure.of(e)));
        }
        if (!backOff(attempt)) {
          // Every try so far is known to have failed, so this node's next run may simply send it.
          return new Attempts.NotSent();
        }
      }
    }
  }

  /**
   * A result that cannot be stored is a failure of its own, since the work must not be done again.
   */
  Result encode(@Nullable Object value) {
    try {
      return Result.of(execution.values.encode("The result of " + call.name(), value));
    } catch (SessionException.TooLarge | IllegalArgumentException e) {
      return Result.failed(Failure.of(e));
    }
  }

  /** Waits before attempt {@code failures + 1}. False if the run was stopped meanwhile. */
  boolean backOff(int failures) {
    long nanos =
        (long)
            Math.min(
                (double) MAX_BACKOFF.toNanos(),
                Math.scalb((double) call.backoff().toNanos(), failures - 1));
    long end = System.nanoTime() + nanos;
    for (long left = nanos;
        left > 0 && execution.outside.allowsNewCalls();
        left = end - System.nanoTime()) {
      LockSupport.parkNanos(Math.min(left, STOP_CHECK_NANOS));
    }
    return execution.outside.allowsNewCalls();
  }

  <T> T timed(Callable<T> work) throws Exception {
    Duration timeout = call.timeout();
    if (timeout == null) {
      return work.call();
    }
    java.util.concurrent.FutureTask<T> task = new java.util.concurrent.FutureTask<>(work);
    execution.outside.threads().execute(task);
    try {
      return task.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw new TookTooLong("it gave no result within " + timeout.toMillis() + " ms");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw (Exception) requireNonNull(e.getCause());
    } finally {
      task.cancel(true);
    }
  }

  private static final class TookTooLong extends Exception {
    private static final long serialVersionUID = 1;

    TookTooLong(String message) {
      super(message);
    }
  }
}
