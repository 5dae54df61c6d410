package dev.holdfast.session.internal.entity;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.gate.RegionClass;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.snapshot.Checkpoints;
import dev.holdfast.session.internal.state.Chunks;
import dev.holdfast.session.internal.wire.Message;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A live session's chores: snapshots, the background check of its memory, and knowing when to
 * passivate.
 */
final class Upkeep {
  private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);

  /** How often the head is read while callers wait for a turn that another process runs. */
  private static final Duration OTHER_OWNER_POLL = Duration.ofMillis(250);

  /** A snapshot could not be saved. */
  record SnapshotFailed(Throwable cause) implements Message {}

  private final Host host;
  private final SessionId id;
  private final Checkpoints checkpoints;
  private CompletionStage<?> saving = completedFuture(true);
  private long verified = System.nanoTime();
  private long used = verified;
  private boolean hasClients;

  Upkeep(Host host, SessionId id) {
    this.host = host;
    this.id = id;
    this.checkpoints = new Checkpoints(host.settings().snapshotEvery());
  }

  Checkpoints checkpoints() {
    return checkpoints;
  }

  /** Saves in the background, in order, while the session goes on. */
  void turnEnded(SessionState state, Consumer<Message> actor) {
    used = System.nanoTime();
    long turn = state.turns();
    long sequence = state.sequence();
    checkpoints
        .due(state)
        .ifPresent(
            snapshot ->
                saving =
                    saving
                        .thenCompose(
                            previous ->
                                host.plugin().saveSnapshot(id.streamId(), sequence, snapshot))
                        .thenCompose(
                            saved -> {
                              host.publish(
                                  new SessionEvent.Checkpointed(
                                      id, turn, sequence, saved.parent() == null));
                              return saved.parent() == null
                                  ? host.plugin().pruneSnapshots(id.streamId())
                                  : completedFuture(0);
                            })
                        .exceptionally(
                            failure -> {
                              LOG.debug("A snapshot was not saved: {}", failure.toString());
                              actor.accept(new SnapshotFailed(failure));
                              return 0;
                            }));
  }

  void usedByClient() {
    used = System.nanoTime();
    hasClients = true;
  }

  Instant lastKnownGood() {
    return Instant.now().minusNanos(System.nanoTime() - verified);
  }

  /** Finds flips in what nobody has read lately. */
  void checkMemoryIfDue(SessionState state) {
    long now = System.nanoTime();
    if (now - verified >= host.settings().memoryCheckInterval().toNanos()) {
      state.values().verify();
      state.books().verify();
      state.pendingValues().forEach(Json::read);
      verified = now;
    }
  }

  /**
   * How long a session with nothing to do stays. One that waits, or that only the sweeper woke,
   * leaves soon.
   */
  Duration untilPassivation(SessionState state) {
    Duration timeout =
        hasClients && state.open() == null
            ? host.settings().idleTimeout()
            : host.settings().waitingTimeout();
    return timeout.minusNanos(System.nanoTime() - used);
  }

  /** How long after {@code now} something may need doing. */
  Duration untilNextTick(SessionState state, long now, boolean running, boolean hasCallers) {
    List<Duration> waits =
        new ArrayList<>(
            List.of(
                host.settings().memoryCheckInterval(),
                running || hasCallers ? Inbox.PATIENCE : untilPassivation(state)));
    OpenTurn open = state.open();
    if (open != null && !running) {
      Optional<Long> deadline =
          open.runs().isStuck() ? Optional.ofNullable(open.runs().retryAt()) : open.nextDeadline();
      deadline.filter(at -> at > now).ifPresent(at -> waits.add(Duration.ofMillis(at - now)));
      if (open.runs().owner() != null && hasCallers) {
        waits.add(OTHER_OWNER_POLL);
      }
    }
    return Collections.max(List.of(Collections.min(waits), Duration.ofMillis(1)));
  }

  static Stream<Region> regions(SessionState state) {
    return Stream.of(
        Region.inMemory(
            Chunks.REGION, RegionClass.CRITICAL, state.values().bytes() + state.books().bytes()),
        Region.inMemory(
            Json.REGION, RegionClass.CRITICAL, state.pendingValues().mapToLong(Json::size).sum()));
  }
}
