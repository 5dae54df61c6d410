package dev.holdfast.session.internal.fold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.GroupRule;
import dev.holdfast.session.internal.record.Positions;
import dev.holdfast.session.internal.record.Result;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A call of the unfinished turn.
 *
 * @param order its place among the turn's calls, as they were recorded
 * @param parked an effect in doubt waits for an operator
 * @param resolvedBy the operator who gave its result or, if it has none, allowed it to be sent
 *     again
 */
public record RecordedCall(
    int order,
    Entry.Called called,
    @Nullable Result result,
    Tries tries,
    boolean parked,
    @Nullable String resolvedBy) {
  /**
   * The attempts so far.
   *
   * @param last names the last sending of an effect
   * @param sent how often an effect's intent was written
   * @param failures the attempts that failed with nothing in doubt
   * @param rounds the attempts that left it in doubt, since an operator last acted
   * @param doubt why it may have been performed; null if it was not
   * @param failure what was last thrown
   * @param retryAt when the back-off ends; null if there is none
   */
  public record Tries(
      @Nullable Long last,
      int sent,
      int failures,
      int rounds,
      @Nullable String doubt,
      @Nullable Json failure,
      @Nullable Long retryAt) {}

  public static RecordedCall of(int order, Entry.Called called) {
    return new RecordedCall(
        order,
        called,
        called.result(),
        new Tries(called.attempt(), called.key() == null ? 0 : 1, 0, 0, null, null, null),
        false,
        null);
  }

  public RecordedCall after(Entry.Retrying retry) {
    int clean = retry.doubt() == null ? 1 : 0;
    return unfinished(
        new Tries(
            tries.last,
            tries.sent,
            tries.failures + clean,
            tries.rounds + 1 - clean,
            retry.doubt(),
            latest(retry.failure()),
            retry.retryAt()),
        false);
  }

  public RecordedCall after(Entry.Resent resent) {
    return unfinished(
        new Tries(
            resent.attempt(),
            tries.sent + 1,
            tries.failures,
            tries.rounds,
            resent.notPerformed() ? null : tries.doubt,
            tries.failure,
            null),
        false);
  }

  RecordedCall after(Entry.Parked park) {
    return unfinished(
        new Tries(
            tries.last,
            tries.sent,
            tries.failures,
            tries.rounds,
            park.cause(),
            latest(park.failure()),
            null),
        true);
  }

  RecordedCall after(Entry.Resolved resolved) {
    return new RecordedCall(
        order,
        called,
        resolved.result(),
        new Tries(
            tries.last,
            tries.sent,
            tries.failures,
            0,
            resolved.notPerformed() ? null : tries.doubt,
            tries.failure,
            null),
        false,
        resolved.operator());
  }

  RecordedCall resolvedBy(@Nullable String operator) {
    return new RecordedCall(order, called, result, tries, parked, operator);
  }

  /** With null, a wait that is open again. */
  RecordedCall withResult(@Nullable Result outcome) {
    return new RecordedCall(order, called, outcome, tries, false, null);
  }

  private RecordedCall unfinished(Tries newTries, boolean nowParked) {
    return new RecordedCall(order, called, null, newTries, nowParked, null);
  }

  private @Nullable Json latest(@Nullable Json failure) {
    return failure == null ? tries.failure : failure;
  }

  /** Why the effect is parked; null if it is not. */
  public @Nullable String doubt() {
    return parked ? tries.doubt : null;
  }

  /** When its wait or its back-off ends. */
  public @Nullable Long deadline() {
    return tries.retryAt == null ? called.deadline() : tries.retryAt;
  }

  /** Whether only time, or something from outside the turn, can finish it. */
  boolean isBlocked() {
    return result == null
        && (called.kind() != Entry.Kind.EFFECT || parked || tries.retryAt != null);
  }

  /** Whether it is a child with no result, or such an effect that may have been performed. */
  public boolean isUnsettled() {
    return result == null
        && (called.kind() == Entry.Kind.CHILD
            || (called.kind() == Entry.Kind.EFFECT
                && (tries.retryAt == null || tries.doubt != null)));
  }

  /** Null unless it is a group of branches. */
  public @Nullable GroupRule rule() {
    return called.kind() == Entry.Kind.PARALLEL ? GroupRule.ofCall(called.name()) : null;
  }

  /** Of a group, the branch that has cancelled the others. */
  public Optional<Integer> decision() {
    String value = new String(requireNonNull(requireNonNull(result).value()).read(), UTF_8);
    return value.equals("null") ? Optional.empty() : Optional.of(Integer.parseInt(value));
  }

  public boolean isCompensation() {
    return Positions.isCompensation(called.position());
  }
}
