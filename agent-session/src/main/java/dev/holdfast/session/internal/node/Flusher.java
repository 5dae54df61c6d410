package dev.holdfast.session.internal.node;

import dev.holdfast.persistence.concurrent.Threads;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs each task a moment after it was given. Pekko's scheduler ticks too slowly for a millisecond.
 */
final class Flusher implements AutoCloseable {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /** A younger task is likely to become needless, and waits for the next tick. */
  private static final long MIN_AGE_NANOS = TimeUnit.MICROSECONDS.toNanos(300);

  private record Task(Runnable work, long given) {}

  private final Queue<Task> tasks = new ConcurrentLinkedQueue<>();
  private final Thread thread = Threads.named("holdfast-flusher").newThread(this::run);
  private volatile boolean asleep;
  private volatile boolean closed;

  Flusher() {
    thread.start();
  }

  void soon(Runnable work) {
    tasks.add(new Task(work, System.nanoTime()));
    if (asleep) {
      LockSupport.unpark(thread);
    }
  }

  private void run() {
    while (!closed) {
      asleep = true;
      if (tasks.isEmpty()) {
        LockSupport.park();
      }
      asleep = false;
      LockSupport.parkNanos(TICK_NANOS);
      long now = System.nanoTime();
      for (Task task = tasks.peek();
          task != null && now - task.given >= MIN_AGE_NANOS;
          task = tasks.peek()) {
        tasks.remove().work.run();
      }
    }
  }

  @Override
  public void close() {
    closed = true;
    LockSupport.unpark(thread);
  }
}
