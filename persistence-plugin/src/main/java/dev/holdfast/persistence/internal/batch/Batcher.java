package dev.holdfast.persistence.internal.batch;

import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.concurrent.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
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

  private final BlockingQueue<T> queue;
  private final int maxBatch;
  private final Consumer<List<T>> handler;
  private final BiConsumer<T, Throwable> onFailure;
  private final Thread thread;
  private volatile boolean idle;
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
    if (!queue.offer(item)) {
      onFailure.accept(
          item,
          new StoreUnavailableException(
              "The store is overloaded: " + queue.size() + " requests are waiting"));
    } else if (closing && queue.remove(item)) {
      onFailure.accept(item, new StoreUnavailableException("The store is closed"));
    } else if (idle) {
      LockSupport.unpark(thread);
    }
  }

  private void run() {
    while (true) {
      boolean last = closing;
      List<T> batch = new ArrayList<>();
      if (queue.drainTo(batch, maxBatch) > 0) {
        handle(batch);
      } else if (last) {
        return;
      } else {
        idle = true;
        if (queue.isEmpty() && !closing) {
          LockSupport.park();
        }
        idle = false;
      }
    }
  }

  private void handle(List<T> batch) {
    try {
      handler.accept(batch);
    } catch (RuntimeException | Error e) {
      batch.forEach(item -> onFailure.accept(item, e));
      if (!(e instanceof StoreException)) {
        LOG.error("A batch of {} requests failed", batch.size(), e);
      }
    }
  }

  @Override
  public void close() {
    closing = true;
    LockSupport.unpark(thread);
    Threads.awaitEnd(thread);
  }
}
