package dev.holdfast.session.internal.fold;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.GroupRule;
import dev.holdfast.session.internal.record.Positions;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.HashTreePSet;
import org.pcollections.PMap;
import org.pcollections.PSet;

/**
 * The unfinished turn.
 *
 * @param waits the positions of the waits that have no result, less those of cancelled branches
 * @param blockedOn present if its code has stopped, and running it again would get no further
 * @param kept by key, the changes that take effect even if it fails
 * @param earlierAttempts see {@link Entry.Resumed}
 */
public record OpenTurn(
    Entry.TurnStarted started,
    PMap<String, RecordedCall> calls,
    PSet<String> waits,
    Entry.@Nullable Cancelled cancelled,
    Entry.@Nullable Suspended blockedOn,
    Runs runs,
    PMap<String, Change> kept,
    int earlierAttempts) {

  static OpenTurn of(Entry.TurnStarted started, @Nullable Long owner, int earlierAttempts) {
    return new OpenTurn(
        started,
        HashTreePMap.empty(),
        HashTreePSet.empty(),
        null,
        null,
        Runs.ownedBy(owner),
        HashTreePMap.empty(),
        earlierAttempts);
  }

  public long number() {
    return started.turn();
  }

  public boolean suspended() {
    return blockedOn != null;
  }

  /** The calls that it suspended on for want of a place under a limit. */
  public List<Entry.Held> held() {
    return blockedOn == null ? List.of() : blockedOn.held();
  }

  /** Whether the turn, or a group round {@code position}, has cancelled that call. */
  public boolean isCancelled(String position) {
    return (cancelled != null && !Positions.isCompensation(position))
        || isInCancelledBranch(position);
  }

  /** Compensations and answers run to their end, whatever is decided above them. */
  private boolean isInCancelledBranch(String position) {
    String group = Positions.parent(position);
    String line = Positions.line(position);
    if (group.isEmpty() || line.endsWith(Positions.UNDO) || line.endsWith(Positions.ANSWER)) {
      return false;
    }
    return call(group)
            .decision()
            .filter(decider -> !line.equals(Positions.branch(group, decider)))
            .isPresent()
        || isInCancelledBranch(group);
  }

  /** The calls that wait for another session. */
  public List<RecordedCall> children() {
    return waitsOf(Entry.Kind.CHILD);
  }

  /** Whether it would take a request from the queue now. */
  public boolean awaitsRequest() {
    return !waitsOf(Entry.Kind.REQUEST).isEmpty();
  }

  /** Whether it is inside a group that answers requests. */
  public boolean answersRequests() {
    return cancelled == null
        && calls.values().stream()
            .anyMatch(call ->
                call.rule() == GroupRule.ANSWERING
                    && call.decision().isEmpty()
                    && !isInCancelledBranch(call.called().position()));
  }

  private List<RecordedCall> waitsOf(Entry.Kind kind) {
    return waits.isEmpty()
        ? List.of()
        : pendingAmong(waits.stream().map(this::call).filter(call -> call.called().kind() == kind));
  }

  public List<RecordedCall> inOrder() {
    return calls.values().stream().sorted(Comparator.comparingInt(RecordedCall::order)).toList();
  }

  /**
   * Calls with no result, oldest first. Of those that are cancelled, only children, and effects
   * that may have been performed.
   */
  public List<RecordedCall> pending() {
    return pendingAmong(calls.values().stream());
  }

  /** The {@link #pending} waits other than children, in a time that does not grow with the turn. */
  List<RecordedCall> pendingWaits() {
    return pendingAmong(
        waits.stream().map(this::call).filter(call -> call.called().kind() != Entry.Kind.CHILD));
  }

  private List<RecordedCall> pendingAmong(Stream<RecordedCall> some) {
    return some.filter(call ->
            call.result() == null && (call.isUnsettled() || !isCancelled(call.called().position())))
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
        + (call.called().kind() == Entry.Kind.EFFECT && attempt > 1 ? "@" + attempt : "");
  }

  /** Whether it has failed, and has begun to undo its effects. */
  public boolean hasCompensation() {
    return calls.containsKey(Positions.UNDO + 1);
  }

  /** The pending calls that do not wait for a place under a limit. */
  public Stream<RecordedCall> pendingUnheld() {
    Set<String> held = held().stream().map(Entry.Held::position).collect(Collectors.toSet());
    return pending().stream().filter(call -> !held.contains(call.called().position()));
  }

  public Optional<Long> nextDeadline() {
    return pendingUnheld()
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
    PSet<String> open =
        !called.kind().isWait()
            ? waits
            : isOpenWait(call) ? waits.plus(called.position()) : waits.minus(called.position());
    return new OpenTurn(
        started,
        calls.plus(called.position(), call),
        open,
        cancelled,
        null,
        newRuns,
        kept,
        earlierAttempts);
  }

  private boolean isOpenWait(RecordedCall wait) {
    return wait.result() == null
        && (wait.isUnsettled() || !isInCancelledBranch(wait.called().position()));
  }

  OpenTurn withoutCancelledWaits() {
    PSet<String> open =
        HashTreePSet.from(waits.stream().filter(position -> isOpenWait(call(position))).toList());
    return new OpenTurn(started, calls, open, cancelled, blockedOn, runs, kept, earlierAttempts);
  }

  OpenTurn withRuns(Runs newRuns) {
    return new OpenTurn(started, calls, waits, cancelled, null, newRuns, kept, earlierAttempts);
  }

  OpenTurn after(Entry.Cancelled cancel) {
    return new OpenTurn(started, calls, waits, cancel, null, runs, kept, earlierAttempts);
  }

  OpenTurn after(Entry.Suspended suspension) {
    // An answer or a cancel may have come while the code was still running.
    boolean blocked =
        suspension.awaiting().stream()
                .map(this::call)
                .allMatch(call ->
                    call.isBlocked()
                        && (call.isUnsettled() || !isInCancelledBranch(call.called().position())))
            && (suspension.sawCancel() || cancelled == null);
    return new OpenTurn(
        started,
        calls,
        waits,
        cancelled,
        blocked ? suspension : null,
        Runs.ownedBy(null),
        kept,
        earlierAttempts);
  }

  OpenTurn after(Entry.Kept more) {
    PMap<String, Change> all = kept;
    for (Change change : more.changes()) {
      all = all.plus(change.key(), change);
    }
    return new OpenTurn(started, calls, waits, cancelled, blockedOn, runs, all, earlierAttempts);
  }

  /** Whether it began in record format r1, whose code checked less. */
  public boolean beganInR1() {
    return started.owner() == null;
  }
}
