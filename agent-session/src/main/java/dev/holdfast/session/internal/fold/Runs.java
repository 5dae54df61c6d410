package dev.holdfast.session.internal.fold;

import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import org.jspecify.annotations.Nullable;

/**
 * How the runs of the unfinished turn's code have gone.
 *
 * @param owner the process that is running it, or was when it died; null if none is
 * @param stalls the runs in a row that got no further, by an Error or the death of their process
 * @param cause what ended the last of those
 * @param retryAt when a turn that is stuck or diverged is tried again
 */
public record Runs(
    @Nullable Long owner,
    int stalls,
    @Nullable Json cause,
    boolean diverged,
    @Nullable Long retryAt) {
  /** From this many stalls on, a turn is stuck. */
  public static final int STUCK_AT = 3;

  static Runs ownedBy(@Nullable Long owner) {
    return new Runs(owner, 0, null, false, null);
  }

  Runs claimed(long newOwner) {
    return new Runs(newOwner, stalls, cause, false, null);
  }

  Runs after(Entry.Released released) {
    boolean stalled = released.failure() != null;
    return new Runs(
        null,
        stalled ? stalls + 1 : stalls,
        stalled ? released.failure() : cause,
        released.diverged(),
        released.retryAt());
  }

  Runs unpaused() {
    return new Runs(owner, stalls, cause, diverged, null);
  }

  Runs progressed() {
    return stalls == 0 ? this : new Runs(owner, 0, null, diverged, diverged ? retryAt : null);
  }

  public boolean isStuck() {
    return retryAt != null && !diverged;
  }
}
