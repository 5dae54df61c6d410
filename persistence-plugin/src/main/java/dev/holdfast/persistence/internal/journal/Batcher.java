package dev.holdfast.persistence.internal.journal;

import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.internal.sql.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One thread that handles everything submitted while it was busy as one batch, with no linger when
 * idle.
 */
public final class Batcher<T> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Batcher.class);
  private static final long POLL_MILLIS = 100;

  private final BlockingQueue<T> queue;
  private final int maxBatch;
  private final Consumer<List<T>> handler;
  private final BiConsumer<T, Throwable> onFailure;
  private final ExecutorService thread;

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
    this.thread = Executors.newSingleThreadExecutor(Threads.named(name));
    thread.execute(this::run);
  }

  public void submit(T item) {
    if (thread.isShutdown()) {
      onFailure.accept(item, new StoreUnavailableException("The store is closed"));
    } else if (!queue.offer(item)) {
      onFailure.accept(
          item,
          new StoreUnavailableException(
              "The store is overloaded: "
                  + queue.size()
                  + " requests are waiting. Nothing was stored."));
    }
  }

  boolean isClosing() {
    return thread.isShutdown();
  }

  private void run() {
    try {
      while (!thread.isShutdown() || !queue.isEmpty()) {
        T first = queue.poll(POLL_MILLIS, TimeUnit.MILLISECONDS);
        if (first != null) {
          List<T> batch = new ArrayList<>(queue.size() + 1);
          batch.add(first);
          queue.drainTo(batch, maxBatch - 1);
          handle(batch);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void handle(List<T> batch) {
    try {
      handler.accept(batch);
    } catch (RuntimeException | Error e) {
      if (!(e instanceof StoreException)) {
        LOG.error("A batch of {} requests failed", batch.size(), e);
      }
      batch.forEach(item -> onFailure.accept(item, e));
    }
  }

  @Override
  public void close() {
    Threads.drain(thread, Duration.ofSeconds(10));
  }
}
