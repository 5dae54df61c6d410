package dev.holdfast.session;

import java.time.Duration;

/** Published on the event stream of the node where it happens. */
public sealed interface SessionEvent {
  SessionId session();

  /**
   * A session was loaded: from the snapshot of {@code snapshotTurn} (0 for none), then {@code
   * foldedRecords} up to {@code turn}.
   */
  record Recovered(
      SessionId session, long snapshotTurn, long foldedRecords, long turn, Duration took)
      implements SessionEvent {}

  /** A turn's end is durable. */
  record TurnEnded(SessionId session, long turn, boolean failed, int effects, String stateDigest)
      implements SessionEvent {}

  /**
   * A session began to wait for a person: {@code status} is in doubt, awaiting approval, diverged
   * or stuck.
   */
  record NeedsAttention(SessionId session, SessionStatus status) implements SessionEvent {}

  /** What a model's answer cost is durable. */
  record ModelUsed(SessionId session, ModelUse use) implements SessionEvent {}

  /** A snapshot of {@code turn} is durable. */
  record Checkpointed(SessionId session, long turn, long sequence, boolean base)
      implements SessionEvent {}
}
