package dev.holdfast.session.internal.turn;

import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * What the threads of one run are doing, so that its steps can be interrupted and its effects left
 * to finish.
 */
final class Activity {
  private final ReentrantLock lock = new ReentrantLock();

  private final Set<Thread> inSteps = new HashSet<>();
  private final Set<Thread> interrupted = new HashSet<>();
  private final AtomicInteger effects = new AtomicInteger();

  /**
   * Runs work that {@link #interruptSteps} reaches. That interrupt goes no further than the work.
   */
  <T> T step(Callable<T> work) throws Exception {
    Thread self = Thread.currentThread();
    locked(() -> inSteps.add(self));
    try {
      return work.call();
    } finally {
      locked(() -> {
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

  void interruptSteps() {
    locked(() -> {
      interrupted.addAll(inSteps);
      inSteps.forEach(Thread::interrupt);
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

  private void locked(Runnable work) {
    lock.lock();
    try {
      work.run();
    } finally {
      lock.unlock();
    }
  }
}
