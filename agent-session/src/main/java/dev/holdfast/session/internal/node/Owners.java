package dev.holdfast.session.internal.node;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.persistence.spi.Leases;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds this process's lease, and finds out whether the owner of a turn still holds its own. */
final class Owners implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Owners.class);
  private static final int RENEWALS_PER_LEASE = 5;

  private final long self = new java.security.SecureRandom().nextLong() >>> 11;
  private final Leases leases;
  private final Duration duration;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(Threads.named("holdfast-lease"));
  private final AtomicReference<@Nullable CompletableFuture<Optional<Set<Long>>>> nextLook =
      new AtomicReference<>();
  private boolean holding;
  private volatile long renewed;
  private volatile long trustedFrom;

  Owners(Leases leases, Duration duration) {
    this.leases = leases;
    this.duration = duration;
  }

  long self() {
    return self;
  }

  /** Takes the lease, before this process runs its first turn. */
  synchronized void hold() {
    if (!holding) {
      leases.hold(self, duration);
      holding = true;
      renewed = System.nanoTime();
      trustedFrom = renewed;
      long interval = duration.toNanos() / RENEWALS_PER_LEASE;
      var _ = thread.scheduleWithFixedDelay(this::renew, interval, interval, TimeUnit.NANOSECONDS);
    }
  }

  /**
   * The processes that hold a lease, as read after this call began. Empty while that cannot be
   * told: an outage that kept this process from renewing has kept the others too.
   */
  CompletableFuture<Optional<Set<Long>>> live() {
    CompletableFuture<Optional<Set<Long>>> mine = new CompletableFuture<>();
    CompletableFuture<Optional<Set<Long>>> shared = nextLook.compareAndExchange(null, mine);
    if (shared != null) {
      return shared;
    }
    try {
      thread.execute(this::look);
    } catch (RejectedExecutionException closed) {
      requireNonNull(nextLook.getAndSet(null)).complete(Optional.empty());
    }
    return mine;
  }

  private void look() {
    CompletableFuture<Optional<Set<Long>>> answer = requireNonNull(nextLook.getAndSet(null));
    try {
      Set<Long> live = leases.live();
      long now = System.nanoTime();
      answer.complete(
          now - renewed < halfLease() && now - trustedFrom >= 0
              ? Optional.of(live)
              : Optional.empty());
    } catch (RuntimeException e) {
      LOG.debug("The leases could not be read: {}", e.getMessage());
    } finally {
      answer.complete(Optional.empty());
    }
  }

  private void renew() {
    try {
      leases.hold(self, duration);
      long now = System.nanoTime();
      if (now - renewed >= halfLease()) {
        trustedFrom = now + halfLease();
      }
      renewed = now;
    } catch (RuntimeException | OutOfMemoryError e) {
      // Thrown on, it would end the renewals for good, and a turn that fills the heap hits all
      // threads.
      LOG.debug("The lease could not be renewed: {}", e.getMessage());
    }
  }

  private long halfLease() {
    return duration.toNanos() / 2;
  }

  /** Gives the lease back, so that no other process waits for it to run out. */
  @Override
  public synchronized void close() {
    thread.shutdown();
    try {
      // A renewal that is under way would bring the lease back.
      if (holding && thread.awaitTermination(halfLease(), TimeUnit.NANOSECONDS)) {
        leases.release(self);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (StoreException e) {
      LOG.debug("The lease is left to run out: {}", e.getMessage());
    }
  }
}
