package dev.holdfast.session.internal.node;

import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.internal.session.Host;
import dev.holdfast.session.internal.wire.Command;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Wakes sessions whose heads say that they are due, so that turns and timers go on with no client
 * asking.
 */
final class Sweeper {
  private static final Logger LOG = LoggerFactory.getLogger(Sweeper.class);
  private static final int PAGE = 1000;
  private static final int SWEEPS_PER_REMINDER = 10;
  private static final Duration WAKE_TIMEOUT = Duration.ofSeconds(1);
  private static final long BACKLOG_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
  private static final Duration MAX_RETENTION_INTERVAL = Duration.ofHours(1);

  private final Host host;
  private final SessionStore store;
  private final Gateway gateway;
  private final Supplier<ClusterView> views;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(Threads.named("holdfast-sweeper"));
  private final AtomicBoolean newCode = new AtomicBoolean();
  private Instant nextRetention = Instant.MIN;

  /**
   * Sessions that took a wake-up lately. One that is at work is always due, and need not hear so on
   * every sweep.
   */
  private final Map<String, Woken> awake = new ConcurrentHashMap<>();

  /** The last record of each running turn that the sweep before this one passed over. */
  private Map<String, Long> passedOver = Map.of();

  private Set<Long> owners = Set.of();
  private @Nullable ClusterView view;
  private long sweeps;

  private record Woken(long sequence, long sweep) {}

  /**
   * The first node of the cluster sweeps. The second does now and then, since the first stops as
   * soon as it begins to shut down. Two at once merely repeat work.
   */
  Sweeper(Host host, SessionStore store, Gateway gateway, Supplier<ClusterView> views) {
    this.host = host;
    this.store = store;
    this.gateway = gateway;
    this.views = views;
    long interval = host.settings().sweepInterval().toMillis();
    if (host.settings().sweep()) {
      var _ =
          thread.scheduleWithFixedDelay(
              () -> survive(this::sweep), interval, interval, TimeUnit.MILLISECONDS);
    }
    var _ = thread.scheduleWithFixedDelay(() -> survive(this::tidy), 1, 1, TimeUnit.SECONDS);
  }

  /** New code may be what the diverged sessions are waiting for. */
  void agentRegistered() {
    newCode.set(true);
  }

  void stop() {
    thread.shutdown();
  }

  private void sweep() {
    try {

      ClusterView current = views.get();
      boolean changed = !current.equals(view);
      view = current;
      sweeps++;
      awake.values().removeIf(woken -> changed || sweeps - woken.sweep >= SWEEPS_PER_REMINDER);
      if (current.place() == 0 || (current.place() == 1 && sweeps % SWEEPS_PER_REMINDER == 0)) {
        Instant now = host.clock().instant();
        wakeDue(now, current);
        if (newCode.getAndSet(false)) {
          eachPage(withStatus(SessionStatus.DIVERGED), this::wake);
        }
        expire(now);
      }

    } catch (StoreUnavailableException e) {
      LOG.debug("The sweeper waits for the store: {}", e.getMessage());
    }
  }

  /**
   * Thrown on, a failure would end the schedule, and a turn that fills the heap hits all threads.
   */
  private static void survive(Runnable chore) {
    try {
      chore.run();
    } catch (RuntimeException | OutOfMemoryError e) {
      LOG.warn("A sweep failed, and will run again", e);
    }
  }

  private void wakeDue(Instant now, ClusterView cluster) {
    Set<Long> live = Futures.join(host.records().liveOwners()).orElse(owners);
    if (!live.containsAll(owners)) {
      awake.clear();
    }
    owners = live;
    // With a process outside this cluster, a turn that moves is likely to be its, and not worth
    // loading.
    boolean shared = live.size() > cluster.members().size();
    Map<String, Long> before = passedOver;
    Map<String, Long> moving = new HashMap<>();
    eachPage(
        after -> store.streamsDue(now, after, PAGE),
        page -> {
          List<StreamInfo> due = new ArrayList<>();
          for (StreamInfo stream : page) {
            if (shared
                && isRunning(stream)
                && !Objects.equals(before.get(stream.id()), stream.lastSequence())
                && mayBeAsleep(stream)) {
              moving.put(stream.id(), stream.lastSequence());
            } else if (mayBeAsleep(stream)) {
              due.add(stream);
            }
          }
          wake(due);
        });
    passedOver = moving;
  }

  /**
   * A session that has moved to another node waits there until this process lets go of its turn.
   */
  private void tidy() {
    host.stopped().forgetOld(System.nanoTime());
    if (views.get().members().size() > 1) {
      host.stopped()
          .forEachUnreleased(
              id -> gateway.offer(id, new Command.Release(host.self()), WAKE_TIMEOUT));
    }
  }

  private static boolean isRunning(StreamInfo stream) {
    return SessionStatus.RUNNING.label().equals(stream.status().label());
  }

  private boolean mayBeAsleep(StreamInfo stream) {
    Woken woken = awake.get(stream.id());
    return woken == null || woken.sequence != stream.lastSequence();
  }

  private CompletableFuture<?> wake(SessionId id, StreamInfo stream) {
    Woken woken = new Woken(stream.lastSequence(), sweeps);

    return gateway
        .offer(id, new Command.Wake(stream.lastSequence()), WAKE_TIMEOUT)
        .thenAccept(taken -> {
          if (taken && Instant.EPOCH.equals(stream.status().wakeAt())) {
            awake.put(stream.id(), woken);
          }
        });
  }

  private void wake(List<StreamInfo> page) {
    // Each woken session takes memory while it waits for a thread.
    while (host.scheduling().waitingRuns() > PAGE && !thread.isShutdown()) {
      LockSupport.parkNanos(BACKLOG_PAUSE_NANOS);
    }
    page.stream()
        .filter(stream -> stream.damage() == null)
        .flatMap(stream ->
            SessionId.ofStream(stream.id())
                .filter(id -> host.agent(id).isPresent())
                .map(id -> wake(id, stream))
                .stream())
        .toList()
        .forEach(CompletableFuture::join);
  }

  private void expire(Instant now) {
    Duration retention = host.settings().retention();
    if (retention == null || now.isBefore(nextRetention)) {
      return;
    }
    eachPage(
        withStatus(SessionStatus.IDLE),
        page ->
            page.stream()
                .filter(stream ->
                    stream.damage() == null
                        && stream.status().wakeAt() == null
                        && stream.updatedAt().plus(retention).isBefore(now))
                .filter(stream -> SessionId.ofStream(stream.id()).isPresent())
                .forEach(
                    stream -> store.eraseIfAt(stream.id(), stream.lastSequence(), "retention")));
    nextRetention =
        now.plus(Collections.min(List.of(retention.dividedBy(10), MAX_RETENTION_INTERVAL)));
  }

  private Function<@Nullable StreamInfo, List<StreamInfo>> withStatus(SessionStatus status) {
    return after -> store.streamsWithStatus(status.label(), after == null ? "" : after.id(), PAGE);
  }

  private void eachPage(
      Function<@Nullable StreamInfo, List<StreamInfo>> next, Consumer<List<StreamInfo>> work) {
    for (List<StreamInfo> page = next.apply(null);
        // When the members change, the next sweep starts over, with the sessions that have moved.
        !page.isEmpty() && !thread.isShutdown() && views.get().equals(view);
        page = page.size() < PAGE ? List.of() : next.apply(page.get(PAGE - 1))) {
      work.accept(page);
    }
  }
}
