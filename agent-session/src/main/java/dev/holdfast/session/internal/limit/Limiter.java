package dev.holdfast.session.internal.limit;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.persistence.spi.Shares;
import dev.holdfast.session.Limit;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives this process's calls their places, from the shares that it holds in the store. A share that
 * is not renewed runs out, which is how a lost node's places come back. A rate of n a second is n
 * places, each kept for a second after its call began.
 */
public final class Limiter implements Ticket.Source, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Limiter.class);
  private static final long CONTENDED_LOOK_MILLIS = 25;
  private static final long QUIET_LOOK_MILLIS = 250;

  private final Shares shares;
  private final long self;
  private final Duration lease;
  private final Map<String, Held> held = new HashMap<>();
  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(
          1, Threads.named("holdfast-limits"), new ThreadPoolExecutor.DiscardPolicy());

  public Limiter(Shares shares, long self, Duration lease) {
    this.shares = shares;
    this.self = self;
    this.lease = lease;
    thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  @Override
  public synchronized Ticket request(Limit limit, Runnable granted) {
    Held own = held.computeIfAbsent(limit.key(), key -> new Held(limit));
    Claim claim = new Claim(own, limit.isRate());
    own.pool.join(claim, limit, System.currentTimeMillis());
    own.grant();
    claim.granted = granted;
    if (!claim.hasPlace && own.pool.needsStore(true)) {
      own.lookIn(0);
    }
    return claim;
  }

  /** The limits that some process is using, in the order of their keys. Blocks. */
  public List<Limit.Usage> usage() {
    Map<String, Limit.Usage> byKey = new TreeMap<>();
    for (Shares.Share share : shares.all()) {
      byKey.merge(
          share.limit(),
          new Limit.Usage(share.limit(), share.places(), share.held(), share.waiting()),
          (one, other) ->
              new Limit.Usage(
                  one.key(),
                  Math.max(one.places(), other.places()),
                  one.taken() + other.taken(),
                  one.waiting() + other.waiting()));
    }
    return List.copyOf(byKey.values());
  }

  /**
   * Gives back the places that are not in use, so that no other process waits for them to run out.
   * Blocks.
   */
  @Override
  public void close() {
    Threads.drain(thread, lease.dividedBy(2));
    List<Held> all;
    synchronized (this) {
      all = List.copyOf(held.values());
    }
    all.forEach(Held::renew);
  }

  /** One limit's pool, and the looks at the store that keep its share. */
  private final class Held {
    final String key;
    final Pool<Claim> pool;
    private long renewed;
    private @Nullable ScheduledFuture<?> nextLook;

    Held(Limit limit) {
      this.key = limit.key();
      this.pool = new Pool<>(limit);
    }

    /** A share that may be about to run out gives no place. */
    void grant() {
      if (System.nanoTime() - renewed < lease.toNanos() / 2) {
        for (Claim claim : pool.grant()) {
          claim.hasPlace = true;
          claim.granted.run();
        }
      }
    }

    void lookIn(long millis) {
      if (nextLook == null
          || (nextLook.getDelay(TimeUnit.MILLISECONDS) > millis && nextLook.cancel(false))) {
        nextLook = thread.schedule(this::look, millis, TimeUnit.MILLISECONDS);
      }
    }

    private void look() {
      synchronized (Limiter.this) {
        nextLook = null;
      }
      boolean stored = renew();
      synchronized (Limiter.this) {
        if (stored && pool.isUnused()) {
          held.remove(key, this);
          Optional.ofNullable(nextLook).ifPresent(look -> look.cancel(false));
        } else {
          lookIn(stored && pool.isContended() ? CONTENDED_LOOK_MILLIS : QUIET_LOOK_MILLIS);
        }
      }
    }

    boolean renew() {
      long began = System.nanoTime();
      AtomicReference<Shares.Share> decided = new AtomicReference<>();
      try {
        shares.update(
            key,
            self,
            lease,
            others -> {
              synchronized (Limiter.this) {
                decided.set(pool.decide(others));
              }
              return requireNonNull(decided.get());
            });
      } catch (RuntimeException | OutOfMemoryError e) {
        LOG.debug("The share of a limit could not be renewed: {}", e.getMessage());
        return false;
      }
      synchronized (Limiter.this) {
        pool.stored(requireNonNull(decided.get()));
        renewed = began;
        grant();
      }
      return true;
    }
  }

  private final class Claim implements Ticket {
    private final Held own;
    private final boolean isRate;
    Runnable granted = () -> {};
    volatile boolean hasPlace;
    private boolean closed;

    Claim(Held own, boolean isRate) {
      this.own = own;
      this.isRate = isRate;
    }

    @Override
    public boolean isGranted() {
      return hasPlace;
    }

    @Override
    public void begin() {
      synchronized (Limiter.this) {
        if (isRate && hasPlace && !closed) {
          closed = true;
          // Not on the limiter's thread, which may be waiting for the store.
          CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, Runnable::run).execute(this::free);
        }
      }
    }

    @Override
    public void close() {
      synchronized (Limiter.this) {
        if (!closed && hasPlace) {
          free();
        } else if (!closed) {
          own.pool.leave(this);
        }
        closed = true;
      }
    }

    private void free() {
      synchronized (Limiter.this) {
        own.pool.free();
        own.grant();
        if (own.pool.needsStore(false)) {
          own.lookIn(0);
        }
      }
    }
  }
}
