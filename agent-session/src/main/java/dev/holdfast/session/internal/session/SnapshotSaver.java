package dev.holdfast.session.internal.session;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.snapshot.Checkpoint;
import dev.holdfast.session.internal.snapshot.Checkpoints;
import dev.holdfast.session.internal.snapshot.Stored;
import dev.holdfast.session.internal.wire.Message;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Saves a live session's snapshots in the background, in order, while the session goes on. */
final class SnapshotSaver {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotSaver.class);

  /** A snapshot could not be saved. */
  record Failed(Throwable cause) implements Message {}

  private final Host host;
  private final SessionId id;
  private final Consumer<Message> actor;
  private final Checkpoints checkpoints;
  private CompletionStage<?> saving = completedFuture(true);

  SnapshotSaver(Host host, SessionId id, Consumer<Message> actor) {
    this.host = host;
    this.id = id;
    this.actor = actor;
    this.checkpoints = new Checkpoints(host.settings().snapshotEvery());
  }

  Checkpoints checkpoints() {
    return checkpoints;
  }

  void turnEnded(SessionState state) {
    checkpoints.due(state).ifPresent(snapshot -> save(state.turns(), state.sequence(), snapshot));
  }

  private void save(long turn, long sequence, Stored snapshot) {
    saving =
        saving
            .thenCompose(previous -> host.records().saveSnapshot(id, sequence, snapshot))
            .handle((saved, failure) -> {
              if (failure == null) {
                host.events()
                    .accept(
                        new SessionEvent.Checkpointed(
                            id, turn, sequence, snapshot instanceof Checkpoint));
              } else {
                LOG.debug("A snapshot was not saved: {}", failure.toString());
                actor.accept(new Failed(failure));
              }
              return true;
            });
  }
}
