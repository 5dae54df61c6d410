package dev.holdfast.session.internal.session;

import dev.holdfast.session.internal.wire.Message;
import java.time.Duration;

/** The actor in which a {@link LiveSession} lives. */
public interface SessionActor {
  /** Safe from any thread. */
  void tell(Message message);

  /** Sends a message after a time, in place of any equal one that is waiting. */
  void remind(Message message, Duration after);

  /**
   * Stores the record once this message has been handled, and takes no other until {@code
   * whenDurable} has run. If that fails, the actor stops.
   */
  void persist(SessionRecord record, Runnable whenDurable);

  /** Asks sharding for an {@link Input.Leave}. */
  void passivate();

  void stop();
}
