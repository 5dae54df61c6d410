package dev.holdfast.operator.internal.console;

import dev.holdfast.persistence.metrics.EventFeed;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionId;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.typed.ActorSystem;

/**
 * The last turns that failed on this node. A failed turn leaves its session idle, so no index lists
 * them.
 */
public final class FailedTurns {
  private static final int KEPT = 50;

  record Failed(SessionId session, long turn, Instant at) {}

  private final Deque<Failed> failed = new ArrayDeque<>();

  public FailedTurns(ActorSystem<?> system) {
    EventFeed.subscribe(
        (ExtendedActorSystem) system.classicSystem(), SessionEvent.TurnEnded.class, this::ended);
  }

  private synchronized void ended(SessionEvent.TurnEnded ended) {
    // A turn that was resumed ends a second time.
    failed.removeIf(
        earlier -> earlier.turn == ended.turn() && earlier.session.equals(ended.session()));
    if (ended.failed()) {
      failed.addFirst(new Failed(ended.session(), ended.turn(), Instant.now()));
    }
    if (failed.size() > KEPT) {
      failed.removeLast();
    }
  }

  /** Newest first. */
  synchronized List<Failed> latest() {
    return List.copyOf(failed);
  }
}
