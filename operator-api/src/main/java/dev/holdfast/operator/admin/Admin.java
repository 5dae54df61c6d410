package dev.holdfast.operator.admin;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.BackupReport;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.DoneEffect;
import dev.holdfast.session.archive.HaltedCall;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.archive.SessionSummary;
import dev.holdfast.session.archive.TimelineEntry;
import dev.holdfast.session.archive.WaitingFor;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The operator's questions and actions. Calls block, and fail with the library's own exceptions.
 */
public interface Admin extends AutoCloseable {
  /**
   * A session in brief.
   *
   * @param digest of its state; null if it is quarantined or erased
   * @param halted the sessions below it that wait for a person
   * @param earlier the session's recent effects that have the name of an approval that it awaits
   * @param failure why its last turn failed, if it is idle after that
   */
  record Detail(
      SessionSummary summary,
      long turns,
      @Nullable String digest,
      List<PendingCall> pending,
      List<WaitingFor.Queued> queued,
      List<SessionSummary> halted,
      List<SnapshotInfo> snapshots,
      List<DoneEffect> earlier,
      @Nullable String failure) {
    static Detail unreadable(SessionSummary summary, List<SnapshotInfo> snapshots) {
      return new Detail(
          summary, 0, null, List.of(), List.of(), List.of(), snapshots, List.of(), null);
    }

    /** The unfinished turn or, with none, the last. */
    public long currentTurn() {
      return summary.status() == SessionStatus.IDLE ? turns : turns + 1;
    }
  }

  /**
   * A session's state after record {@code sequence}, and whether a fold from the start gave the
   * same bits. {@code state} is only for writing out.
   */
  record Replay(
      SessionId id,
      long sequence,
      long turns,
      String digest,
      long snapshotSequence,
      boolean parity,
      JsonNode state) {}

  /**
   * A page of calls that wait for a person. {@code next} is the following page's {@code after}, or
   * null.
   */
  record Halts(List<HaltedCall> calls, @Nullable SessionId next) {}

  /** One attempt at an effect. */
  record Effect(SessionId session, String call) {}

  /** What came of settling many effects at once. */
  record Settled(int settled, List<Unsettled> unsettled) {}

  /** An effect that was not settled, and why. */
  record Unsettled(SessionId session, String call, String why) {}

  List<SessionSummary> sessions(
      @Nullable SessionStatus status, String prefix, @Nullable SessionId after, int limit);

  Optional<SessionSummary> find(SessionId id);

  Detail detail(SessionId id);

  List<TimelineEntry> timeline(SessionId id, long from, long to);

  /** The values and lists after a session's last whole turn. */
  JsonNode state(SessionId id);

  Replay replay(SessionId id, long sequence);

  VerifyReport verify(LongConsumer progress);

  /** Newest first. */
  List<StoredReceipt> receipts(@Nullable String streamId, long before, int limit);

  List<Receipt> repair(@Nullable String backup, LongConsumer progress);

  List<Receipt> repairWithRewrite(@Nullable String backup, LongConsumer progress);

  default Receipt acceptHead(String streamId, String operator) {
    return acceptHead(streamId, operator, null);
  }

  Receipt acceptHead(String streamId, String operator, @Nullable String backup);

  void waiveMirror(String operator);

  BackupReport backup(String folder, LongConsumer progress);

  void resolve(SessionId id, String callId, Resolution resolution, String operator);

  /** About 1,000 at a time. A null {@code tool} or {@code cause} matches all. */
  Halts doubts(@Nullable String tool, @Nullable String cause, @Nullable SessionId after);

  /** Gives each effect the same resolution. One that is no longer in doubt is left as it is. */
  Settled resolveAll(List<Effect> effects, Resolution resolution, String operator);

  void answer(SessionId id, String callId, Approval approval);

  /** With no {@code turn}, whichever is unfinished. */
  void cancel(SessionId id, @Nullable Long turn, String operator, String reason);

  void resume(SessionId id, long turn, String operator);

  SessionId fork(SessionId id, long turn, String name, String operator);

  void erase(SessionId id, String operator);

  @Override
  void close();
}
