package dev.holdfast.operator.desk;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.BackupReport;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Operations;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.Parity;
import dev.holdfast.session.archive.SessionSummary;
import dev.holdfast.session.archive.StateAt;
import dev.holdfast.session.archive.TimelineEntry;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** A desk on a store that this process has open. */
public final class LocalDesk implements Desk {
  private final Store store;
  private final Archive archive;
  private final @Nullable Operations operations;
  private final Runnable onClose;

  private LocalDesk(Store store, @Nullable Operations operations, Runnable onClose) {
    this.store = store;
    this.archive = new Archive(store);
    this.operations = operations;
    this.onClose = onClose;
  }

  /** For all but the actions on single sessions, which need a node. Closing it closes the store. */
  public static Desk on(Store store) {
    return new LocalDesk(store, null, store::close);
  }

  public static Desk on(Operations operations, Runnable onClose) {
    return new LocalDesk(Stages.join(operations.withStore(store -> store)), operations, onClose);
  }

  @Override
  public List<SessionSummary> sessions(
      @Nullable SessionStatus status, String prefix, @Nullable SessionId after, int limit) {
    return archive.sessions(status, prefix, after, limit);
  }

  @Override
  public Optional<SessionSummary> find(SessionId id) {
    return archive.find(id);
  }

  @Override
  public Detail detail(SessionId id) {
    SessionSummary summary = archive.summary(id);
    if (summary.status() == SessionStatus.ERASED) {
      return new Detail(summary, 0, null, List.of(), List.of());
    }
    try {
      StateAt now = archive.stateAt(id, Long.MAX_VALUE);
      return new Detail(
          summary, now.turns(), now.state().digest(), now.pending(), archive.snapshots(id));
    } catch (SessionException.Quarantined e) {
      // A store that is only being read keeps no note of what this read has just found.
      String damage = Objects.requireNonNullElse(summary.damage(), e.getMessage());
      return new Detail(
          new SessionSummary(
              id, SessionStatus.QUARANTINED, summary.records(), summary.updatedAt(), null, damage),
          0,
          null,
          List.of(),
          archive.snapshots(id));
    }
  }

  @Override
  public List<TimelineEntry> timeline(SessionId id, long from, long to) {
    List<TimelineEntry> entries = new ArrayList<>();
    archive.timeline(id, from, to, entries::add);
    return entries;
  }

  @Override
  public JsonNode state(SessionId id) {
    return archive.stateAt(id, Long.MAX_VALUE).toJson();
  }

  @Override
  public Replay replay(SessionId id, long sequence) {
    Parity parity = archive.replay(id, sequence);
    StateAt state = parity.fromSnapshot();
    return new Replay(
        id,
        state.sequence(),
        state.turns(),
        state.state().digest(),
        state.snapshotSequence(),
        parity.identical(),
        state.toJson());
  }

  @Override
  public VerifyReport verify(LongConsumer progress) {
    return store.verify(progress);
  }

  @Override
  public List<StoredReceipt> receipts(@Nullable String streamId, long before, int limit) {
    return store.receipts(streamId, before, limit);
  }

  @Override
  public List<Receipt> repair(@Nullable String backup, LongConsumer progress) {
    return store.repair(backup == null ? null : StoreLocation.of(backup), progress);
  }

  @Override
  public Receipt acceptHead(String streamId, String operator) {
    return store.acceptHead(streamId, operator);
  }

  @Override
  public BackupReport backup(String folder, LongConsumer progress) {
    return store.backup(Path.of(folder), progress);
  }

  @Override
  public void resolve(SessionId id, String callId, Resolution resolution, String operator) {
    Stages.join(operations().resolve(id, callId, resolution, operator));
  }

  @Override
  public void answer(SessionId id, String callId, Approval approval) {
    Stages.join(operations().answer(id, callId, approval));
  }

  @Override
  public void cancel(SessionId id, String operator, String reason) {
    Stages.join(operations().cancel(id, operator, reason));
  }

  @Override
  public SessionId fork(SessionId id, long turn, String name, String operator) {
    return Stages.join(operations().fork(id, turn, name, operator));
  }

  @Override
  public void erase(SessionId id) {
    Stages.join(operations().erase(id));
  }

  private Operations operations() {
    return requireNonNull(operations, "this desk has no node");
  }

  @Override
  public void close() {
    onClose.run();
  }
}
