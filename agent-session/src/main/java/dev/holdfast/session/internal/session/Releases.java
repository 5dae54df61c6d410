package dev.holdfast.session.internal.session;

import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.Runs;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import java.time.Duration;
import java.util.SplittableRandom;

/** The entries with which a run that stopped short gives up its turn. */
final class Releases {
  /** The {@link Failure#type} of a run whose process died. */
  static final String PROCESS_DIED = "the death of its process";

  static final Duration DIVERGED_PAUSE = Duration.ofSeconds(30);
  static final Entry.Released CLEAN = new Entry.Released(null, false, null);

  private static final Duration FIRST_STUCK_PAUSE = Duration.ofMinutes(1);
  private static final int MAX_DOUBLINGS = 8;

  private Releases() {}

  static Entry.Released diverged(long now) {
    return new Entry.Released(null, true, now + DIVERGED_PAUSE.toMillis());
  }

  static Entry.Released died(SessionId id, OpenTurn turn, long now) {
    return stalled(id, turn, new Failure(PROCESS_DIED, ""), now);
  }

  static Entry.Released stalled(SessionId id, OpenTurn turn, Failure cause, long now) {
    int beyond = turn.runs().stalls() + 1 - Runs.STUCK_AT;
    Long retryAt = null;
    if (beyond >= 0) {
      long pause = FIRST_STUCK_PAUSE.toMillis() << Math.min(beyond, MAX_DOUBLINGS);
      // A turn that kills its process stalls the others that run beside it, so they are tried
      // apart.
      retryAt =
          now
              + pause
              + new SplittableRandom(id.toString().hashCode() + 31L * beyond).nextLong(pause / 2);
    }
    return new Entry.Released(RecordCodec.write(cause), false, retryAt);
  }
}
