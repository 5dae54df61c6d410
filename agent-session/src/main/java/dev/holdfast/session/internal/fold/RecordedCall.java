package dev.holdfast.session.internal.fold;

import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import org.jspecify.annotations.Nullable;

/**
 * A call of the unfinished turn.
 *
 * @param order its place among the turn's calls, as they were recorded
 * @param attempt the last sending of an effect
 * @param doubt why the effect is parked; null if it is not
 * @param resolved an operator gave its result or, if it has none, allowed it to be sent again
 */
public record RecordedCall(
    int order,
    Entry.Called called,
    @Nullable Result result,
    @Nullable Long attempt,
    @Nullable String doubt,
    boolean resolved) {
  RecordedCall completed(Result outcome) {
    return new RecordedCall(order, called, outcome, attempt, null, false);
  }

  RecordedCall resolvedAs(@Nullable Result outcome) {
    return new RecordedCall(order, called, outcome, attempt, null, true);
  }

  RecordedCall unfinished(@Nullable Long newAttempt, @Nullable String newDoubt) {
    return new RecordedCall(order, called, null, newAttempt, newDoubt, false);
  }

  /** Whether only something from outside the turn can finish it. */
  public boolean isBlocked() {
    return result == null && (called.kind() != Entry.Kind.EFFECT || doubt != null);
  }
}
