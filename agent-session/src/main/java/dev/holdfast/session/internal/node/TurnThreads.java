package dev.holdfast.session.internal.node;

import dev.holdfast.session.internal.session.Scheduling;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs turns off the actors' threads, a bounded number at once. */
final class TurnThreads implements Scheduling, AutoCloseable {
  private final Executor forTurns = CleanThreads.executor("holdfast-turn");
  private final Executor forBranches = CleanThreads.inheriting("holdfast-branch");
  private final Executor dispatcher;
  private final Flusher flusher = new Flusher();
  private final Semaphore slots;
  private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
  private final AtomicInteger waiting = new AtomicInteger();

  TurnThreads(int maxRunning, Executor dispatcher) {
    this.slots = new Semaphore(maxRunning);
    this.dispatcher = dispatcher;
  }

  @Override
  public long nanos() {
    return System.nanoTime();
  }

  @Override
  public boolean startRun(Runnable run) {
    if (waiting.get() == 0 && slots.tryAcquire()) {
      start(run);
      return true;
    }
    waiting.incrementAndGet();
    queue.add(run);
    startWaiting();
    return false;
  }

  private void start(Runnable run) {
    forTurns.execute(() -> {
      try {
        run.run();
      } finally {
        slots.release();
        startWaiting();
      }
    });
  }

  private void startWaiting() {
    while (!queue.isEmpty() && slots.tryAcquire()) {
      Runnable run = queue.poll();
      if (run == null) {
        slots.release();
      } else {
        waiting.decrementAndGet();
        start(run);
      }
    }
  }

  @Override
  public int waitingRuns() {
    return waiting.get();
  }

  @Override
  public Executor branches() {
    return forBranches;
  }

  @Override
  public void execute(Runnable work) {
    dispatcher.execute(work);
  }

  @Override
  public void soon(Runnable work) {
    flusher.soon(work);
  }

  @Override
  public <T> T await(CompletableFuture<T> result) {
    return result.join();
  }

  @Override
  public void await(CompletableFuture<?> change, long nanos) {
    change
        .<Boolean>thenApply(changed -> true)
        .completeOnTimeout(false, nanos, TimeUnit.NANOSECONDS)
        .join();
  }

  @Override
  public void close() {
    flusher.close();
  }
}
