package dev.holdfast.persistence.internal.lane;

import java.util.concurrent.TimeUnit;

/**
 * Decides when a lane starts its next round. A writer that has been answered usually comes straight
 * back, and a flush costs the same for one write as for many. So after a round the lane gathers
 * those writers, for half the time that rounds are seen to take. Times are nanoseconds.
 *
 * @param usual a moving average of the time that a round takes
 * @param expected how many waiting requests end the gathering early
 */
record Pacing(
    int maxRounds, int rounds, long lastStart, long usual, int expected, long gatherUntil) {
  static final long NEVER = Long.MAX_VALUE;

  /** So many requests are worth a flush of their own. */
  private static final int CROWD = 80;

  private static final long MAX_GATHER = TimeUnit.MILLISECONDS.toNanos(2);
  private static final long MIN_OVERDUE = TimeUnit.MILLISECONDS.toNanos(10);

  /** What a lane is doing. */
  enum Phase {
    /** No round is under way, and the next request starts one. */
    IDLE,
    /** No round is under way, and it waits for the writers of the last. */
    GATHERING,
    /** Another round starts only for a crowd, or beside one that is overdue. */
    BUSY,
    /** No further round may start. */
    FULL
  }

  static Pacing idle(int maxRounds) {
    return new Pacing(maxRounds, 0, 0, 0, 0, 0);
  }

  Phase phase(long now) {
    if (rounds > 0) {
      return rounds == maxRounds ? Phase.FULL : Phase.BUSY;
    }
    return expected > 1 && now < gatherUntil ? Phase.GATHERING : Phase.IDLE;
  }

  /** When a round is to start, unless more than these {@code waiting} requests come. */
  long dueAt(int waiting, long now) {
    if (waiting == 0) {
      return NEVER;
    }
    return switch (phase(now)) {
      case IDLE -> now;
      case GATHERING -> waiting >= expected ? now : gatherUntil;
      case BUSY -> waiting >= CROWD ? now : lastStart + Math.max(MIN_OVERDUE, 4 * usual);
      case FULL -> NEVER;
    };
  }

  Pacing started(long now) {
    return new Pacing(maxRounds, rounds + 1, now, usual, 0, 0);
  }

  /** After a round that {@code took} so long to serve so many writes, while others came. */
  Pacing finished(long took, int writes, int waiting, long now) {
    // One stalled round must not set the pace for long.
    long average = usual == 0 ? took : usual + (Math.min(took, 4 * usual) - usual) / 4;
    return new Pacing(
        maxRounds,
        rounds - 1,
        lastStart,
        average,
        Math.min(CROWD, writes + waiting),
        now + Math.min(MAX_GATHER, average / 2));
  }
}
