package dev.holdfast.session.internal.turn;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * What the threads of one run are doing, so that they can be interrupted and can wait for one
 * another.
 */
final class Activity {
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private final Set<Thread> inSteps = new HashSet<>();
  private final Set<Thread> interrupted = new HashSet<>();
  private final AtomicInteger effects = new AtomicInteger();

  /** The lines of calls that neither back off nor wait for their branches. */
  private int workingLines = 1;

  /**
   * Runs work that {@link #interruptSteps} reaches. That interrupt goes no further than the work.
   */
  <T> T step(Callable<T> work) throws Exception {
    Thread self = Thread.currentThread();
    locked(() -> inSteps.add(self));
    try {
      return work.call();
    } finally {
      locked(
          () -> {
            inSteps.remove(self);
            if (interrupted.remove(self)) {
              Thread.interrupted();
            }
          });
    }
  }

  <T> T effect(Supplier<T> work) {
    effects.incrementAndGet();
    try {
      return work.get();
    } finally {
      effects.decrementAndGet();
    }
  }

  /** Also has each back-off look again at why it waits. */
  void interruptSteps() {
    locked(
        () -> {
          interrupted.addAll(inSteps);
          inSteps.forEach(Thread::interrupt);
          changed.signalAll();
        });
  }

  boolean hasInterruptedStep() {
    lock.lock();
    try {
      return !interrupted.isEmpty();
    } finally {
      lock.unlock();
    }
  }

  boolean hasEffect() {
    return effects.get() > 0;
  }

  void addWorkingLines(int more) {
    locked(
        () -> {
          workingLines += more;
          if (workingLines == 0) {
            changed.signalAll();
          }
        });
  }

  /**
   * Waits on this thread for as long as that costs nothing: while another branch keeps the run
   * going, or for the last {@code briefNanos}. True if the whole time has passed.
   */
  boolean pause(long nanos, long briefNanos, BooleanSupplier over) {
    boolean wasInterrupted = false;
    long start = System.nanoTime();
    long left = nanos;
    lock.lock();
    try {
      boolean brief = nanos <= briefNanos;
      addWorkingLines(brief ? 0 : -1);
      while (left > 0 && !over.getAsBoolean() && (workingLines > 0 || left <= briefNanos)) {
        try {
          changed.awaitNanos(left);
        } catch (InterruptedException e) {
          wasInterrupted = true;
        }
        left = nanos - (System.nanoTime() - start);
      }
      addWorkingLines(brief ? 0 : 1);
      return left <= 0;
    } finally {
      lock.unlock();
      if (wasInterrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void locked(Runnable work) {
    lock.lock();
    try {
      work.run();
    } finally {
      lock.unlock();
    }
  }
}
