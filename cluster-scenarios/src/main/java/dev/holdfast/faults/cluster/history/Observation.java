package dev.holdfast.faults.cluster.history;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One line of a history. Times are microseconds on the observer's one clock. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
public sealed interface Observation {
  /** A client asked for a turn. With a {@code failure}, the turn may or may not have run. */
  record Asked(
      long from,
      long to,
      int node,
      String session,
      String requestId,
      long turn,
      @Nullable String failure)
      implements Observation {}

  /**
   * A client read a session. Each turn adds its request id to {@code begun} before its effect, and
   * to {@code ended} after it.
   */
  record Seen(
      long from,
      long to,
      int node,
      String session,
      List<String> begun,
      List<String> ended,
      @Nullable String failure)
      implements Observation {}

  /**
   * An effect reached the receiver, which removes no duplicates, and was answered with {@code
   * ticket}.
   */
  record Delivered(
      long at,
      int node,
      String session,
      String requestId,
      Redelivery policy,
      String key,
      long ticket)
      implements Observation {}

  /** A node asked the receiver whether it has had {@code key}. */
  record LookedUp(long at, String key, boolean found) implements Observation {}

  /** An operator allowed a parked effect to be sent once more. */
  record Resolved(long at, String key) implements Observation {}

  /** A fault was in force, and was confirmed to be, from {@code from} to {@code to}. */
  record Injected(long from, long to, String fault, String target) implements Observation {}

  /** A stored event was damaged. {@code original} is the digest of the row before that. */
  record Damaged(long at, String session, long sequence, String how, String original)
      implements Observation {}

  /**
   * A damaged session's row, repair receipts and quarantine, as one statement saw them between
   * {@code from} and {@code to}.
   */
  record Sampled(
      long from, long to, String session, boolean restored, int receipts, boolean quarantined)
      implements Observation {}

  /** Something that a node said, kept for the timeline. */
  record Noted(long at, int node, String text) implements Observation {}

  /**
   * A session at the end of the run. {@code status} is {@code idle} if it has nothing left to do.
   */
  record StoredSession(String session, String status, List<StoredTurn> turns)
      implements Observation {}

  /**
   * A stored turn: its effect's key, how often an intent to send it was committed, and its recorded
   * result.
   */
  record StoredTurn(
      long number,
      String requestId,
      @Nullable String key,
      int intents,
      @Nullable Long ticket,
      boolean ended) {}

  /** A once damaged row at the end of the run, and the transaction that wrote it. */
  record StoredRow(String session, long sequence, String digest, long transaction)
      implements Observation {}

  /** A stored receipt, and the transaction that wrote it. */
  record Receipted(
      String session, long first, long last, boolean repaired, String summary, long transaction)
      implements Observation {}
}
