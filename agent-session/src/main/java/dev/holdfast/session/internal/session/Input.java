package dev.holdfast.session.internal.session;

import dev.holdfast.session.Divergence;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.turn.Ending;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Request;
import java.util.List;

/** What can happen to a {@link SessionMachine}. Each is also a message to its actor. */
public sealed interface Input extends Message {
  Input TICK = new Tick();

  /** The head says that so many records may have been given up after the last. */
  record Loaded(long lostRecords) implements Input {}

  /** Something may have become due. */
  record Tick() implements Input {}

  /** A run has lent the stream, for entries that the actor has. */
  record Borrowed() implements Input {}

  /** A request, and the stored head as it was read after the request was sent. */
  record Confirmed(Request request, long head) implements Input {}

  /** {@code head} was read after the leases. */
  record OwnerChecked(long owner, boolean dead, long head) implements Input {}

  /**
   * The run is over, and has stored the records up to {@code state}.
   *
   * @param unwritten what it recorded after those
   */
  record RunEnded(SessionState state, List<Entry> unwritten, Ending ending) implements Input {}

  /** The record of an {@link Order.Persist} is durable, and the machine is at it. */
  record Persisted(List<Entry> entries) implements Input {}

  /** The head at {@code sequence} now says that the session has diverged. */
  record MarkedDiverged(long sequence, Divergence divergence) implements Input {}

  /** Sharding's message for a hand-off or a passivation. */
  record Leave() implements Input {}

  record Trouble(Throwable cause) implements Input {}
}
