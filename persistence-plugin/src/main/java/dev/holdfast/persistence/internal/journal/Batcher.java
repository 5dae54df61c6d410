package dev.holdfast.persistence.internal.journal;

import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.internal.dispatch.Errands;
import dev.holdfast.persistence.internal.sql.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Handles everything that was submitted while it was busy as one batch, one batch at a time. An
 * item that comes alone is handled at once.
 */
public final class Batcher<T> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Batcher.class);

  /** How many items must come alone, after a larger batch, before it counts as quiet. */
  private static final int CALM_ITEMS = 16;

  private final BlockingQueue<T> queue;
  private final int maxBatch;
  private final Consumer<List<T>> handler;
  private final BiConsumer<T, Throwable> onFailure;
  private final ReentrantLock handling = new ReentrantLock();
  private final Thread thread;

  /** The length of the queue at which the thread is to be woken. */
  private volatile int wakeAt = Integer.MAX_VALUE;

  private volatile int unrest;

  private volatile boolean closing;

  /**
   * {@code onFailure} answers an item that is refused, or whose batch failed. It may be answered
   * already.
   */
  public Batcher(
      String name,
      int capacity,
      int maxBatch,
      Consumer<List<T>> handler,
      BiConsumer<T, Throwable> onFailure) {
    this.queue = new LinkedBlockingQueue<>(capacity);
    this.maxBatch = maxBatch;
    this.handler = handler;
    this.onFailure = onFailure;
    this.thread = Threads.named(name).newThread(this::run);
    thread.start();
  }

  public void submit(T item) {
    if (admit(item)) {
      wakeIfDue();
    }
  }

  /** The same, for a handler that can run on the thread of the application's code. */
  void submitAsErrand(T item) {
    if (!Errands.areTaken()) {
      submit(item);
    } else if (admit(item)) {
      Errands.add(new Errands.Errand(() -> handleIfAlone(item), this::wakeIfDue, true));
    }
  }

  private boolean admit(T item) {
    if (!queue.offer(item)) {
      onFailure.accept(
          item,
          new StoreUnavailableException(
              "The store is overloaded: "
                  + queue.size()
                  + " requests are waiting. Nothing was stored."));
    } else if (closing && queue.remove(item)) {
      onFailure.accept(item, new StoreUnavailableException("The store is closed"));
    } else {
      return true;
    }
    return false;
  }

  /** Whether an item would probably be handled alone. */
  boolean isQuiet() {
    return unrest == 0 && !handling.isLocked() && queue.isEmpty();
  }

  boolean isClosing() {
    return closing;
  }

  private void handleIfAlone(T item) {
    if (handling.tryLock()) {
      try {
        if (queue.size() == 1 && queue.remove(item)) {
          handle(List.of(item));
        }
      } finally {
        handling.unlock();
      }
    }
    wakeIfDue();
  }

  private void wakeIfDue() {
    if (queue.size() >= wakeAt) {
      LockSupport.unpark(thread);
    }
  }

  private void run() {
    while (true) {
      boolean last = closing;
      if (!handleWaiting() && last) {
        return;
      }
      await(1, Long.MAX_VALUE);
    }
  }

  /** Waits until {@code items} are waiting, or for {@code nanos}. Only for its own thread. */
  void await(int items, long nanos) {
    wakeAt = items;
    if (queue.size() < items && !closing) {
      LockSupport.parkNanos(nanos);
    }
    wakeAt = Integer.MAX_VALUE;
  }

  private boolean handleWaiting() {
    handling.lock();
    try {
      List<T> batch = new ArrayList<>(Math.min(queue.size(), maxBatch));
      if (queue.drainTo(batch, maxBatch) > 0) {
        handle(batch);
      }
      return !batch.isEmpty();
    } finally {
      handling.unlock();
    }
  }

  private void handle(List<T> batch) {
    unrest = batch.size() > 1 ? CALM_ITEMS : Math.max(0, unrest - 1);
    try {
      handler.accept(batch);
    } catch (RuntimeException | Error e) {
      batch.forEach(item -> onFailure.accept(item, e));
      if (!(e instanceof StoreException)) {
        LOG.error("A batch of {} requests failed", batch.size(), e);
      }
    }
  }

  /** Lets what was submitted finish: an interrupt would close an H2 file. */
  @Override
  public void close() {
    closing = true;
    LockSupport.unpark(thread);
    try {
      thread.join(TimeUnit.SECONDS.toMillis(10));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
