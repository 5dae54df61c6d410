package dev.holdfast.session.internal.fold;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.HashTreePSet;
import org.pcollections.PMap;
import org.pcollections.PSet;

/**
 * The unfinished turn.
 *
 * @param waits the positions of the approvals, signals and timers that have no result
 * @param suspended its code has stopped, and running it again would get no further
 * @param kept by key, the changes that take effect even if it fails
 * @param earlierAttempts see {@link Entry.Resumed}
 */
public record OpenTurn(
    Entry.TurnStarted started,
    PMap<String, RecordedCall> calls,
    PSet<String> waits,
    Entry.@Nullable Cancelled cancelled,
    boolean suspended,
    Runs runs,
    PMap<String, Change> kept,
    int earlierAttempts) {

  static OpenTurn of(Entry.TurnStarted started, @Nullable Long owner, int earlierAttempts) {
    return new OpenTurn(
        started,
        HashTreePMap.empty(),
        HashTreePSet.empty(),
        null,
        false,
        Runs.ownedBy(owner),
        HashTreePMap.empty(),
        earlierAttempts);
  }

  public long number() {
    return started.turn();
  }

  public List<RecordedCall> inOrder() {
    return calls.values().stream().sorted(Comparator.comparingInt(RecordedCall::order)).toList();
  }

  /**
   * Calls with no result, oldest first. A cancelled turn waits only for effects that may have been
   * performed, and for its compensations.
   */
  public List<RecordedCall> pending() {
    return pendingAmong(calls.values().stream());
  }

  /** The waits among the {@link #pending} calls, in a time that does not grow with the turn. */
  List<RecordedCall> pendingWaits() {
    return pendingAmong(waits.stream().map(this::call));
  }

  private List<RecordedCall> pendingAmong(Stream<RecordedCall> some) {
    return some.filter(
            call ->
                call.result() == null
                    && (cancelled == null || call.isUnsettled() || call.isCompensation()))
        .sorted(Comparator.comparingInt(RecordedCall::order))
        .toList();
  }

  /**
   * The name by which an operator knows a call: turn and position and, from an effect's second, the
   * attempt.
   */
  public String callId(RecordedCall call) {
    int attempt = earlierAttempts + call.tries().sent();
    return number()
        + "."
        + call.called().position()
        + (call.called().key() != null && attempt > 1 ? "@" + attempt : "");
  }

  /** Whether it has failed, and has begun to undo its effects. */
  public boolean hasCompensation() {
    return calls.values().stream().anyMatch(RecordedCall::isCompensation);
  }

  public Optional<Long> nextDeadline() {
    return pending().stream()
        .map(RecordedCall::deadline)
        .filter(Objects::nonNull)
        .min(Comparator.naturalOrder());
  }

  /** In the order of their keys. */
  public List<Change> keptChanges() {
    return List.copyOf(new TreeMap<>(kept).values());
  }

  /** What a change sets its key to; null if it removes it. */
  public @Nullable Json valueOf(Change change) {
    String where = change.sameAs();
    return where == null
        ? change.value()
        : where.equals(Change.REQUEST)
            ? started.request()
            : requireNonNull(call(where).result()).value();
  }

  RecordedCall call(String position) {
    return requireNonNull(calls.get(position), position);
  }

  OpenTurn with(RecordedCall call) {
    return with(call, runs);
  }

  /** As {@link #with}, for a call that takes the turn further. */
  OpenTurn advancedBy(RecordedCall call) {
    return with(call, runs.progressed());
  }

  private OpenTurn with(RecordedCall call, Runs newRuns) {
    Entry.Called called = call.called();
    boolean isWait =
        called.kind() == Entry.Kind.APPROVAL
            || called.kind() == Entry.Kind.SIGNAL
            || called.kind() == Entry.Kind.TIMER;
    PSet<String> open =
        !isWait
            ? waits
            : call.result() == null
                ? waits.plus(called.position())
                : waits.minus(called.position());
    return new OpenTurn(
        started,
        calls.plus(called.position(), call),
        open,
        cancelled,
        false,
        newRuns,
        kept,
        earlierAttempts);
  }

  OpenTurn withRuns(Runs newRuns) {
    return new OpenTurn(started, calls, waits, cancelled, false, newRuns, kept, earlierAttempts);
  }

  OpenTurn after(Entry.Cancelled cancel) {
    return new OpenTurn(started, calls, waits, cancel, false, runs, kept, earlierAttempts);
  }

  OpenTurn after(Entry.Suspended suspension) {
    // An answer or a cancel may have come while the code was still running.
    boolean blocked =
        suspension.awaiting().stream().allMatch(position -> call(position).isBlocked())
            && (suspension.sawCancel() || cancelled == null);
    return new OpenTurn(
        started, calls, waits, cancelled, blocked, Runs.ownedBy(null), kept, earlierAttempts);
  }

  OpenTurn after(Entry.Kept more) {
    PMap<String, Change> all = kept;
    for (Change change : more.changes()) {
      all = all.plus(change.key(), change);
    }
    return new OpenTurn(started, calls, waits, cancelled, suspended, runs, all, earlierAttempts);
  }

  /** Whether it began in record format r1, whose code checked less. */
  public boolean beganInR1() {
    return started.owner() == null;
  }
}
