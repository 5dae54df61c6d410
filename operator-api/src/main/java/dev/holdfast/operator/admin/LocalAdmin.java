package dev.holdfast.operator.admin;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.BackupReport;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreHealth;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.Operations;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.Parity;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.archive.SessionSummary;
import dev.holdfast.session.archive.StateAt;
import dev.holdfast.session.archive.StoredSession;
import dev.holdfast.session.archive.TimelineEntry;
import dev.holdfast.session.archive.WaitingFor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.jspecify.annotations.Nullable;

/** An admin on a store that this process has open. */
public final class LocalAdmin implements Admin {
  private static final int MAX_AGENTS = 200;
  private static final int RESOLVED_AT_ONCE = 100;

  private final Store store;
  private final Archive archive;
  private final HaltListing halts;
  private final @Nullable Operations operations;
  private final Runnable onClose;

  private LocalAdmin(Store store, @Nullable Operations operations, Runnable onClose) {
    this.store = store;
    this.archive = new Archive(store);
    this.halts = new HaltListing(archive);
    this.operations = operations;
    this.onClose = onClose;
  }

  /** For all but the actions on single sessions, which need a node. Closing it closes the store. */
  public static Admin on(Store store) {
    return new LocalAdmin(store, null, store::close);
  }

  public static LocalAdmin on(Operations operations, Runnable onClose) {
    return new LocalAdmin(Futures.join(operations.withStore(store -> store)), operations, onClose);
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
    return detail(archive.session(id));
  }

  public Detail detail(StoredSession session) {
    SessionSummary summary = session.summary();
    SessionId id = summary.id();
    if (summary.status() == SessionStatus.ERASED) {
      return Detail.unreadable(summary, List.of());
    }
    try {
      StateAt now = session.latest();
      Set<String> approvals =
          now.pending().stream()
              .filter(call -> call.kind() == PendingCall.Kind.APPROVAL)
              .map(PendingCall::name)
              .collect(Collectors.toSet());
      WaitingFor waiting = session.waitingFor();
      return new Detail(
          summary,
          now.turns(),
          now.state().digest(),
          now.pending(),
          waiting.queued(),
          waiting.halted(),
          archive.snapshots(id),
          approvals.isEmpty() ? List.of() : archive.recentEffects(id, approvals),
          summary.status() == SessionStatus.IDLE
              ? session.lastFailure().map(Throwable::getMessage).orElse(null)
              : null);
    } catch (SessionException.Quarantined e) {
      // A store that is only being read keeps no note of what this read has just found.
      String damage = Objects.requireNonNullElse(summary.damage(), e.getMessage());
      return Detail.unreadable(
          new SessionSummary(
              id,
              SessionStatus.QUARANTINED,
              summary.records(),
              summary.updatedAt(),
              null,
              damage,
              null),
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
        state.toStreamedJson());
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
    return store.repair(location(backup), progress);
  }

  /** Repairs the store, and notes the operator in each session that is whole again. */
  public List<Receipt> repair(@Nullable String backup, String operator, LongConsumer progress) {
    List<Receipt> receipts = repair(backup, progress);
    receipts.stream()
        .map(Receipt::owner)
        .distinct()
        .forEach(stream -> note(stream, operator, "repair"));
    return receipts;
  }

  public List<Receipt> repair(SessionId id, @Nullable String backup, String operator) {
    return Futures.join(operations().repair(id, location(backup), operator));
  }

  private static @Nullable StoreLocation location(@Nullable String backup) {
    return backup == null ? null : StoreLocation.of(backup);
  }

  /** Without a node, the receipt is the only record. */
  private void note(String streamId, String operator, String action) {
    if (operations != null) {
      SessionId.ofStream(streamId)
          .flatMap(archive::find)
          .filter(session ->
              session.records() > 0
                  && session.status() != SessionStatus.QUARANTINED
                  && session.status() != SessionStatus.ERASED)
          .ifPresent(session -> Futures.join(operations().note(session.id(), operator, action)));
    }
  }

  @Override
  public List<Receipt> repairWithRewrite(@Nullable String backup, LongConsumer progress) {
    return store.repairWithRewrite(location(backup), progress);
  }

  @Override
  public void waiveMirror(String operator) {
    store.waiveMirror(operator);
  }

  @Override
  public Receipt acceptHead(String streamId, String operator, @Nullable String backup) {
    Receipt receipt = store.acceptHead(streamId, operator, location(backup));
    note(streamId, operator, "accept-head");
    return receipt;
  }

  @Override
  public BackupReport backup(String folder, LongConsumer progress) {
    return store.backup(Path.of(folder), progress);
  }

  @Override
  public void resolve(SessionId id, String callId, Resolution resolution, String operator) {
    Futures.join(operations().resolve(id, callId, resolution, operator));
  }

  @Override
  public void answer(SessionId id, String callId, Approval approval) {
    Futures.join(operations().answer(id, callId, approval));
  }

  @Override
  public void cancel(SessionId id, @Nullable Long turn, String operator, String reason) {
    Futures.join(
        turn == null
            ? operations().cancel(id, operator, reason)
            : operations().cancel(id, turn, operator, reason));
  }

  @Override
  public void resume(SessionId id, long turn, String operator) {
    Futures.join(operations().resume(id, turn, operator));
  }

  @Override
  public SessionId fork(SessionId id, long turn, String name, String operator) {
    return Futures.join(operations().fork(id, turn, name, operator));
  }

  @Override
  public void erase(SessionId id, String operator) {
    Futures.join(operations().erase(id, operator));
  }

  @Override
  public Halts doubts(@Nullable String tool, @Nullable String cause, @Nullable SessionId after) {
    return halts.page(
        SessionStatus.IN_DOUBT,
        call ->
            call.cause() != null
                && (tool == null || tool.equals(call.tool()))
                && (cause == null || cause.equals(call.cause())),
        after);
  }

  /** The first 1,000 or so. */
  public Halts approvals() {
    return halts.page(SessionStatus.AWAITING_APPROVAL, call -> call.cause() == null, null);
  }

  @Override
  public Settled resolveAll(List<Effect> effects, Resolution resolution, String operator) {
    List<Unsettled> unsettled = new ArrayList<>();
    for (List<Effect> batch :
        effects.stream().gather(Gatherers.windowFixed(RESOLVED_AT_ONCE)).toList()) {
      batch.stream()
          .map(effect ->
              operations()
                  .resolve(effect.session(), effect.call(), resolution, operator)
                  .handle((_, failure) ->
                      Optional.ofNullable(failure)
                          .map(thrown ->
                              new Unsettled(
                                  effect.session(),
                                  effect.call(),
                                  String.valueOf(Futures.cause(thrown).getMessage())))))
          .toList()
          .forEach(answer -> Futures.join(answer).ifPresent(unsettled::add));
    }
    return new Settled(effects.size() - unsettled.size(), unsettled);
  }

  /** The first sessions with work to do that no process has an agent for. */
  public List<SessionSummary> unhosted(int limit) {
    return agents().stream()
        .filter(agent -> !operations().hosts(agent))
        .flatMap(
            agent -> archive.sessions(SessionStatus.RUNNING, agent + "/", null, limit).stream())
        .limit(limit)
        .filter(session ->
            Futures.join(operations().awaitsHost(session.id()).exceptionally(_ -> false)))
        .toList();
  }

  public Archive archive() {
    return archive;
  }

  public WaitingFor waitingFor(SessionId id) {
    return archive.session(id).waitingFor();
  }

  public SessionSummary summary(SessionId id) {
    return archive.summary(id);
  }

  /** After {@code turn}, or with null after the last. */
  public StateAt stateAfterTurn(SessionId id, @Nullable Long turn) {
    return turn == null ? archive.stateAt(id, Long.MAX_VALUE) : archive.stateAfterTurn(id, turn);
  }

  public Optional<Divergence> divergence(SessionId id) {
    summary(id);
    return Futures.join(operations().divergence(id));
  }

  /** The agents that have sessions, at one index look-up each. */
  public List<String> agents() {
    List<String> agents = new ArrayList<>();
    String after = SessionId.STREAM_PREFIX;
    while (agents.size() < MAX_AGENTS) {
      Optional<SessionId> next =
          store.streams(after, 1).stream()
              .findFirst()
              .flatMap(stream -> SessionId.ofStream(stream.id()));
      if (next.isEmpty() || agents.contains(next.get().agent())) {
        break;
      }
      agents.add(next.get().agent());
      // The character after the slash, so past all of that agent's ids.
      after = SessionId.STREAM_PREFIX + next.get().agent() + "0";
    }
    return agents;
  }

  public String storeId() {
    return store.id();
  }

  public StoreHealth health() {
    return store.health();
  }

  /** Runs blocking work on a thread that nobody interrupts. */
  public <T> CompletableFuture<T> inBackground(Supplier<T> work) {
    return operations().withStore(_ -> work.get()).toCompletableFuture();
  }

  public Operations operations() {
    return requireNonNull(operations, "this admin has no node");
  }

  @Override
  public void close() {
    onClose.run();
  }
}
