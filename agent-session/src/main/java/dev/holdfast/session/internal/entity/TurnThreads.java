package dev.holdfast.session.internal.entity;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs turns off the actors' threads: on virtual threads where the JDK has them, and a bounded
 * number at once.
 */
public final class TurnThreads {
  /**
   * Never shut down: its idle threads end by themselves, and callers are answered on it to the
   * last.
   */
  private final Executor threads = newExecutor();

  private final Semaphore slots;
  private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
  private final AtomicInteger waiting = new AtomicInteger();

  TurnThreads(int maxRunning) {
    slots = new Semaphore(maxRunning);
  }

  public static ThreadFactory daemons(String name) {
    return task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }

  /** For work that a running turn waits on, which must not queue behind other turns. */
  public Executor unbounded() {
    return threads;
  }

  /** Turns that have not started for lack of a slot. */
  public int waiting() {
    return waiting.get();
  }

  /** False if the turn has to wait for a slot. */
  boolean run(Runnable turn) {
    waiting.incrementAndGet();
    queue.add(turn);
    return startWorker();
  }

  private boolean startWorker() {
    boolean free = !queue.isEmpty() && slots.tryAcquire();
    if (free) {
      threads.execute(this::work);
    }
    return free;
  }

  private void work() {
    try {
      Runnable turn = queue.poll();
      if (turn != null) {
        waiting.decrementAndGet();
        turn.run();
      }
    } finally {
      slots.release();
      startWorker();
    }
  }

  private static Executor newExecutor() {
    if (Runtime.version().feature() < 21) {
      return Executors.newCachedThreadPool(daemons("holdfast-turn"));
    }
    try {
      return (Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("JDK 21 and later have virtual threads", e);
    }
  }
}
