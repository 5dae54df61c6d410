package dev.holdfast.session.internal.entity;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs turns off the actors' threads, a bounded number at once. Each run gets a new thread that
 * inherits nothing, a virtual one where the JDK has them, so no thread-local value passes between
 * turns.
 */
public final class TurnThreads {
  private final ThreadFactory forTurns = factory("holdfast-turn", false);
  private final ThreadFactory forBranches = factory("holdfast-branch", true);

  /**
   * Never shut down: its idle threads end by themselves, and callers are answered on it to the
   * last.
   */
  private final Executor callers =
      Runtime.version().feature() < 21
          ? Executors.newCachedThreadPool(daemons("holdfast-caller"))
          : starting(factory("holdfast-caller", false));

  private final Semaphore slots;
  private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
  private final AtomicInteger waiting = new AtomicInteger();

  TurnThreads(int maxRunning) {
    slots = new Semaphore(maxRunning);
  }

  public static ThreadFactory daemons(String name) {
    return platform(name, false);
  }

  /** For callers' code, which may block, and never runs a turn. */
  public Executor callers() {
    return callers;
  }

  /** For work that a running turn waits on, which must not queue behind other turns. */
  Executor branches() {
    return starting(forBranches);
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
      forTurns.newThread(this::work).start();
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

  private static Executor starting(ThreadFactory threads) {
    return task -> threads.newThread(task).start();
  }

  /** A new thread would otherwise take its class loader from whichever turn happens to start it. */
  private static ThreadFactory factory(String name, boolean inherit) {
    ThreadFactory threads =
        Runtime.version().feature() < 21 ? platform(name, inherit) : virtual(inherit);
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    return task -> {
      Thread thread = threads.newThread(task);
      if (!inherit) {
        thread.setContextClassLoader(loader);
      }
      return thread;
    };
  }

  private static ThreadFactory platform(String name, boolean inherit) {
    return task -> {
      Thread thread = new Thread(null, task, name, 0, inherit);
      thread.setDaemon(true);
      return thread;
    };
  }

  private static ThreadFactory virtual(boolean inherit) {
    try {
      Class<?> type = Class.forName("java.lang.Thread$Builder");
      Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
      type.getMethod("inheritInheritableThreadLocals", boolean.class).invoke(builder, inherit);
      return (ThreadFactory) type.getMethod("factory").invoke(builder);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("JDK 21 and later have virtual threads", e);
    }
  }
}
