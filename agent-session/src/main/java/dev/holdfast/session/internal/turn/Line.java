package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.UnusableResultException;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Entry.Kind;
import dev.holdfast.session.internal.record.Positions;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.turn.Interrupt.Reason;
import java.lang.reflect.Type;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One line of calls: the turn's own, a parallel branch's, or the compensations'. It gives each call
 * its position, and says whether one may be made.
 */
abstract class Line {
  private static final int MAX_CALLS = 1_000_000;

  final Execution execution;

  /** Completes when a group cancels this line; null if none can. */
  final @Nullable CompletableFuture<Boolean> cancel;

  final boolean cancellable;
  private final String prefix;
  private final Thread owner = Thread.currentThread();
  private int calls;

  /** The position of the call that is being made, which a step's thread reads too. */
  private volatile String current = "";

  private boolean busy;
  private @Nullable Interrupt interrupt;

  Line(Execution execution, String prefix, @Nullable CompletableFuture<Boolean> cancel) {
    this.execution = execution;
    this.prefix = prefix;
    this.cancel = cancel;
    this.cancellable = !prefix.endsWith(Positions.UNDO);
  }

  /** Empty between calls. */
  final String currentPosition() {
    return current;
  }

  final String lastPosition() {
    return prefix + calls;
  }

  /** What {@link #nextPosition} will give. */
  final String comingPosition() {
    return prefix + (calls + 1);
  }

  @Nullable Interrupt interrupt() {
    return interrupt;
  }

  /** Throws again whatever the agent's code swallowed. */
  final void check() {
    execution.checkHalt();
    if (interrupt != null) {
      throw interrupt;
    }
  }

  /** Work from inside a step or another thread would be missing on replay. */
  final void checkInOwnCode() {
    if (!Thread.currentThread().equals(owner) || busy || execution.over) {
      throw new IllegalStateException(
          "The turn was used inside a step, an effect, a branch or another thread, or after its end. Use it from the turn's own code; in a branch, use the Calls that it is given.");
    }
    check();
  }

  final <T> T call(Supplier<T> work) {
    checkInOwnCode();
    busy = true;
    try {
      return execution.guarded(work);
    } finally {
      busy = false;
      current = "";
    }
  }

  /** A call that is recorded only once it is done. */
  final Result once(String position, Kind kind, String name, Json input, Supplier<Result> work) {
    RecordedCall recorded = find(position, kind, name, input);
    if (recorded != null) {
      return requireNonNull(recorded.result());
    }
    Result result = work.get();
    execution.checkHalt();
    execution.outside.record(Entry.Called.done(position, kind, name, input, result));
    return result;
  }

  /** The recorded call, or null if this one is new and may be made. */
  final @Nullable RecordedCall find(String position, Kind kind, String name, Json input) {
    RecordedCall recorded = execution.recorded(position, kind, name, input);
    if (recorded == null) {
      if (isCancelled()) {
        throw stop(Reason.CANCELLED);
      }
      execution.admit(position, kind, name);
    }
    return recorded;
  }

  /** Always decoded from the record, so that a live run sees exactly what a replay will. */
  @SuppressWarnings("TypeParameterUnusedInFormals") // Callers hold the type beside its token.
  final <O> O value(String position, String name, Type type, Result result) {
    if (result.hasFailed()) {
      throw new CallFailedException(name, result.readFailure());
    }
    if (result.unusable() != null) {
      throw new UnusableResultException(name, RecordCodec.readFailure(result.unusable()));
    }
    Json value = requireNonNull(result.value());
    execution.noteRecorded(position, value);
    return execution.decodeRecorded(position, "result of " + name, value, type);
  }

  final boolean isCancelled() {
    return cancellable
        && (execution.outside.cancellation() != null || (cancel != null && cancel.isDone()));
  }

  /** Ends this line unless a call may be made now. */
  final void checkMayCall() {
    if (isCancelled()) {
      throw stop(Reason.CANCELLED);
    }
    execution.checkNotStopping();
  }

  final String nextPosition() {
    if (calls == MAX_CALLS) {
      throw new SessionException.TooLarge("A turn makes at most " + MAX_CALLS + " calls");
    }
    String position = prefix + ++calls;
    current = position;
    return position;
  }

  final Interrupt suspend(String position) {
    execution.awaits(position);
    return stop(Reason.SUSPENDED);
  }

  final Interrupt suspend(Entry.Held call) {
    execution.awaits(call);
    return stop(Reason.SUSPENDED);
  }

  final Interrupt stop(Reason reason) {
    interrupt = new Interrupt(reason);
    return interrupt;
  }
}
