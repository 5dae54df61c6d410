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
 * @param released an operator has allowed the effect to be sent again
 */
public record RecordedCall(
    int order,
    Entry.Called called,
    @Nullable Result result,
    @Nullable Long attempt,
    @Nullable String doubt,
    boolean released) {
  RecordedCall completed(Result outcome) {
    return new RecordedCall(order, called, outcome, attempt, null, false);
  }

  RecordedCall unfinished(
      @Nullable Long newAttempt, @Nullable String newDoubt, boolean nowReleased) {
    return new RecordedCall(order, called, null, newAttempt, newDoubt, nowReleased);
  }

  /** Whether only something from outside the turn can finish it. */
  public boolean isBlocked() {
    return result == null && (called.kind() != Entry.Kind.EFFECT || doubt != null);
  }
}
