package dev.holdfast.session;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.guard.gate.RegionMap;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.archive.StateAt;
import dev.holdfast.session.internal.effect.ForkLinks;
import dev.holdfast.session.internal.effect.Forks;
import dev.holdfast.session.internal.effect.Resumption;
import dev.holdfast.session.internal.fold.Messages;
import dev.holdfast.session.internal.node.Node;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.schedule.ScheduleAgent;
import dev.holdfast.session.internal.snapshot.Loader;
import dev.holdfast.session.internal.state.Keys;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an operator can do to any session, whether or not its agent is registered here. Each action
 * is recorded in the session's stream under the operator's name.
 */
public final class Operations {
  private final Node node;
  private final Schedules schedules;

  Operations(Node node, Schedules schedules) {
    this.node = node;
    this.schedules = schedules;
  }

  public Schedules schedules() {
    return schedules;
  }

  /** The limits that calls are using or waiting for now, on any process of the store. */
  public CompletionStage<List<Limit.Usage>> limits() {
    return node.gateway().offThread(node::limits);
  }

  /**
   * Takes a request out of a session's queue. It then counts as cancelled. Refused if it is not
   * queued.
   */
  public CompletionStage<Void> withdraw(SessionId id, String requestId, String operator) {
    return node.gateway()
        .tell(
            id,
            () -> new Command.Withdraw(Keys.checkId("A request id", requestId), operator, false));
  }

  /** Runs a query on the stored sessions, off the caller's thread. */
  public <T> CompletionStage<T> read(Function<Archive, T> query) {
    return node.gateway().offThread(() -> query.apply(node.archive()));
  }

  /**
   * Runs work on the store itself, such as verify, repair, receipts or backup, off the caller's
   * thread.
   */
  public <T> CompletionStage<T> withStore(Function<Store, T> work) {
    return node.gateway().offThread(() -> work.apply(node.store()));
  }

  /**
   * Says what became of an effect in doubt. {@code callId} is that of a {@link PendingCall}, and is
   * refused once the effect has been sent again.
   */
  public CompletionStage<Void> resolve(
      SessionId id, String callId, Resolution resolution, String operator) {
    return node.gateway()
        .tell(
            id,
            () -> {
              Result result =
                  resolution instanceof Resolution.Happened happened
                      ? Result.of(node.values().encodeForReader("A result", happened.result()))
                      : resolution instanceof Resolution.Failed failed
                          ? Result.failed(new Failure(Resolution.Failed.TYPE, failed.reason()))
                          : null;
              return new Command.Resolve(
                  newActionId(),
                  callId,
                  operator,
                  result,
                  resolution instanceof Resolution.NotPerformed);
            });
  }

  /** Answers a request for approval. Each takes one answer; a second is refused. */
  public CompletionStage<Void> answer(SessionId id, String callId, Approval approval) {
    return node.gateway()
        .tell(
            id,
            () ->
                new Command.Approve(
                    newActionId(),
                    callId,
                    approval.operator(),
                    node.values().encode("An answer", approval)));
  }

  /**
   * Ends turn {@code turn}, after its compensations. A step is interrupted and a back-off ends. An
   * effect in flight finishes first, and one in doubt must still be resolved. A diverged or stuck
   * turn ends without compensations. Refused unless that turn is the unfinished one.
   */
  public CompletionStage<Void> cancel(SessionId id, long turn, String operator, String reason) {
    return node.gateway().tell(id, () -> cancelOf(id, turn, operator, reason));
  }

  /** Cancels whichever turn is unfinished. Name the turn if you decided from an earlier look. */
  public CompletionStage<Void> cancel(SessionId id, String operator, String reason) {
    return node.gateway().tell(id, () -> cancelOf(id, null, operator, reason));
  }

  private static Command cancelOf(
      SessionId id, @Nullable Long turn, String operator, String reason) {
    if (id.agent().equals(ScheduleAgent.NAME)) {
      throw new SessionException.Refused(
          "Session " + id + " is a schedule. Pause or remove that instead.");
    }
    return new Command.Cancel(newActionId(), turn, operator, reason);
  }

  /**
   * Runs the session's last turn again, from its failed call on and under the same keys, or a stuck
   * turn at once. Refused if {@code turn} is not that one, was cancelled or ran compensations.
   */
  public CompletionStage<Void> resume(SessionId id, long turn, String operator) {
    return read(
            archive -> {
              SessionStatus status = archive.summary(id).status();
              StateAt now = archive.stateAt(id, Long.MAX_VALUE);
              String actionId = newActionId();
              if (status != SessionStatus.IDLE) {
                return new Command.Unpause(actionId, turn, operator);
              }
              if (turn != now.turns() || turn == 0) {
                throw new SessionException.Refused(
                    "The last turn of session "
                        + id
                        + " is "
                        + now.turns()
                        + ", and no other can be resumed");
              }
              long end = archive.stateAfterTurn(id, turn).sequence();
              return new Command.Resume(
                  actionId, end, Resumption.plan(node.store(), id, end, actionId, operator));
            })
        .thenCompose(command -> node.gateway().tell(id, () -> command));
  }

  /**
   * Starts the session {@code newName} from the state of {@code parent} after {@code turn}, even if
   * that is damaged later on.
   */
  public CompletionStage<SessionId> fork(
      SessionId parent, long turn, String newName, String operator) {
    SessionId child = new SessionId(parent.agent(), newName);
    return withStore(store -> Forks.plan(store, parent, turn, newActionId(), operator))
        .thenCompose(forked -> node.gateway().tell(child, () -> new Command.Fork(forked)))
        .thenCompose(_ -> linkFork(parent, child, operator))
        .thenApply(_ -> child);
  }

  /** The fork stands, even if its parent cannot be told. */
  private CompletionStage<Void> linkFork(SessionId parent, SessionId child, String operator) {
    return note(parent, operator, ForkLinks.to(child))
        .exceptionallyCompose(
            _ -> withStore(store -> ForkLinks.addReceipt(store, parent, child)).thenAccept(_ -> {}))
        .exceptionally(_ -> null);
  }

  public boolean hosts(String agent) {
    return node.hosts(agent);
  }

  /**
   * Whether the session has work to do that this node has no agent for, and no process has taken.
   */
  public CompletionStage<Boolean> awaitsHost(SessionId id) {
    return node.gateway().offThread(() -> node.awaitsHost(id));
  }

  /**
   * Removes a session's events, snapshots and evidence, here and in the mirror. Backups and forks
   * keep their copies.
   */
  public CompletionStage<Void> erase(SessionId id) {
    return erase(id, null);
  }

  /** The same, with the operator's name in the tombstone. */
  public CompletionStage<Void> erase(SessionId id, @Nullable String operator) {
    return read(
            archive -> {
              List<Entry.Queued> awaited =
                  archive.summary(id).status() == SessionStatus.IDLE ? List.of() : unanswered(id);
              node.store().erase(id.streamId(), operator);
              return awaited;
            })
        .thenCompose(awaited ->
            CompletableFuture.allOf(
                Stream.concat(
                        Stream.of(node.gateway().tell(id, Command.Evict::new)),
                        awaited.stream().flatMap(request -> reportErasure(id, request).stream()))
                    .map(told -> told.exceptionally(gone -> null).toCompletableFuture())
                    .toArray(CompletableFuture<?>[]::new)));
  }

  private List<Entry.Queued> unanswered(SessionId id) {
    try {
      return Messages.unanswered(
          Loader.fromSnapshot(node.store(), id.streamId(), Long.MAX_VALUE).state());
    } catch (DamagedStreamException | ErasedStreamException e) {
      return List.of();
    }
  }

  /** A parent would otherwise wait for its erased child until it is cancelled. */
  private Optional<CompletionStage<Void>> reportErasure(SessionId id, Entry.Queued request) {
    Result erased =
        Result.failed(
            new Failure(SessionException.Erased.class.getName(), "Session " + id + " was erased"));
    return Optional.ofNullable(request.origin())
        .map(origin ->
            node.gateway()
                .tell(
                    SessionId.parse(origin.session()),
                    () -> new Command.Report(origin.position(), request.requestId(), erased)));
  }

  /** Records in a session's stream something that an operator did to it by other means. */
  public CompletionStage<Void> note(SessionId id, String operator, String action) {
    return node.gateway().tell(id, () -> new Command.Note(newActionId(), operator, action));
  }

  /** Audits and repairs one session from the CRC search, the mirror, then {@code backup}. */
  public CompletionStage<List<Receipt>> repair(
      SessionId id, @Nullable StoreLocation backup, String operator) {
    return read(
            archive -> {
              archive.summary(id);
              return node.store().repair(id.streamId(), backup);
            })
        .thenCompose(receipts ->
            receipts.isEmpty()
                    || receipts.stream()
                        .anyMatch(receipt -> receipt.outcome() == Outcome.UNREPAIRED)
                ? completedFuture(receipts)
                : note(id, operator, "repair").thenApply(noted -> receipts));
  }

  /**
   * Tries a diverged session's turn against the code that is deployed now. Empty if it does not
   * diverge.
   */
  public CompletionStage<Optional<Divergence>> divergence(SessionId id) {
    return read(archive -> node.agent(id).flatMap(agent -> archive.checkUnfinishedTurn(id, agent)));
  }

  /** The session's regions in storage and in the memory of its owner. */
  public CompletionStage<RegionMap> regions(SessionId id) {
    return node.gateway()
        .send(
            id,
            Command.Regions::new,
            answer -> new RegionMap(((Answer.RegionsAre) answer).regions()))
        .thenCompose(memory -> withStore(store -> store.regions(id.streamId()).plus(memory)));
  }

  private static String newActionId() {
    return UUID.randomUUID().toString();
  }
}
