package dev.holdfast.session.internal.session;

import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.effect.Attempts;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** What a node remembers of the sessions whose actors stopped there in mid-turn. */
public final class StoppedSessions {
  /** A session that has not come back by then has moved to another node. */
  private static final long KEEP_NANOS = TimeUnit.HOURS.toNanos(6);

  /** {@code owned} is whether the record may still name this process as the owner of the turn. */
  record Kept(Attempts attempts, boolean owned, long since) {}

  private final Map<SessionId, Kept> kept = new ConcurrentHashMap<>();

  public void forgetOld(long now) {
    kept.values()
        .removeIf(entry -> now - entry.since > KEEP_NANOS && !entry.attempts.anyInFlight());
  }

  /**
   * Hands over each session whose turn this process may own, and has no effect in flight. It is
   * handed over again until {@code release} gives true.
   */
  public void forEachUnreleased(Function<SessionId, CompletionStage<Boolean>> release) {
    kept.forEach((id, entry) -> {
      if (entry.owned && !entry.attempts.anyInFlight()) {
        release
            .apply(id)
            .thenAccept(
                done -> kept.replace(id, entry, new Kept(entry.attempts, !done, entry.since)));
      }
    });
  }

  /** For the session's next actor on this node. */
  void keep(SessionId id, Kept entry) {
    kept.put(id, entry);
  }

  Kept take(SessionId id) {
    Kept entry = kept.remove(id);
    return entry == null ? new Kept(new Attempts(), false, 0) : entry;
  }
}
