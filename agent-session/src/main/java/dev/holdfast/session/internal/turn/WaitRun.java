package dev.holdfast.session.internal.turn;

import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes one wait from wherever its record stops to a result. Until it has one, its line may
 * suspend.
 */
final class WaitRun {
  /** A turn with fewer calls is so quick to run again that it suspends at every wait. */
  private static final int CALLS_WORTH_A_THREAD = 32;

  /** About a hundred times what it takes to replay a call. */
  private static final long PATIENCE_MILLIS_PER_CALL = 1;

  private static final long MAX_PATIENCE_MILLIS = 10_000;

  /** The clock can be set, so a deadline is looked at this often. */
  private static final long LOOK_MILLIS = 250;

  private final Scope scope;
  private final Execution execution;
  private final Entry.Called wait;
  private final @Nullable Result recorded;

  private WaitRun(Scope scope, Entry.Called wait, @Nullable Result recorded) {
    this.scope = scope;
    this.execution = scope.execution;
    this.wait = wait;
    this.recorded = recorded;
  }

  /**
   * The wait that the record has, or else the one that {@code fresh} makes, which is recorded now.
   */
  static WaitRun of(Scope scope, @Nullable RecordedCall recorded, Supplier<Entry.Called> fresh) {
    if (recorded != null) {
      return new WaitRun(scope, recorded.called(), recorded.result());
    }
    Entry.Called wait = fresh.get();
    scope.execution.outside.record(wait);
    return new WaitRun(scope, wait, null);
  }

  Result result() {
    return recorded != null ? recorded : await();
  }

  /**
   * Empty if its time ran out. A value that does not fit is set aside, unless the turn has built on
   * it.
   */
  <T> Optional<T> value(Class<T> type) {
    String position = wait.position();
    for (Json value = result().value(); value != null; value = await().value()) {
      if (execution.isActedOn(position)) {
        // In format r1 such a signal threw, and the code may have gone on from that.
        return Optional.ofNullable(
            execution.turn.beganInR1()
                ? execution.values.<T>decode(value, type)
                : execution.<T>decodeRecorded(position, "signal " + wait.name(), value, type));
      }
      String misfit = "It is null";
      try {
        T decoded = execution.values.decode(value, type);
        if (decoded != null) {
          return Optional.of(decoded);
        }
      } catch (IllegalArgumentException e) {
        misfit = String.valueOf(e.getMessage());
      }
      execution.commit(new Entry.SetAside(position, misfit));
    }
    return Optional.empty();
  }

  private Result await() {
    long patience = patienceMillis();
    if (patience > 0) {
      var _ = execution.outside.flush();
    }
    if (!isOver()
        && !execution.pauses.await(
            this::isOver, this::nanosToNextLook, TimeUnit.MILLISECONDS.toNanos(patience))) {
      throw scope.suspend(wait.position());
    }
    // A cancel is durable before it is known here, and no result follows it. So a replay goes the
    // same way.
    Result result = stored();
    if (result == null) {
      throw scope.stop(Interrupt.Reason.CANCELLED);
    }
    return result;
  }

  /** A child is told of a cancel, and its outcome is awaited all the same. */
  private boolean isOver() {
    return (wait.kind() != Entry.Kind.CHILD && scope.isCancelled()) || stored() != null;
  }

  private @Nullable Result stored() {
    RecordedCall call = execution.stored(wait.position());
    return call == null ? null : call.result();
  }

  private long nanosToNextLook() {
    long left = millisLeft();
    if (left <= 0) {
      var _ = execution.outside.flush();
    }
    return wait.deadline() == null
        ? Long.MAX_VALUE
        : TimeUnit.MILLISECONDS.toNanos(left <= 0 ? LOOK_MILLIS : Math.min(left, LOOK_MILLIS));
  }

  /**
   * A turn that suspends must replay all its calls to go on. So it keeps its thread for a time in
   * proportion to them, which keeps its whole cost linear in its waits.
   */
  private long patienceMillis() {
    OpenTurn turn = execution.outside.stored();
    int calls = turn == null ? 0 : turn.calls().size();
    long limit = Math.min(MAX_PATIENCE_MILLIS, calls * PATIENCE_MILLIS_PER_CALL);
    return calls < CALLS_WORTH_A_THREAD
            || wait.kind() == Entry.Kind.APPROVAL
            || (wait.kind() == Entry.Kind.TIMER && millisLeft() > limit)
        ? 0
        : limit;
  }

  private long millisLeft() {
    return wait.deadline() == null
        ? Long.MAX_VALUE
        : wait.deadline() - execution.outside.clock().millis();
  }
}
