package dev.holdfast.persistence.internal.dispatch;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/** A pool whose tasks become {@link Errands} when the thread that submits them takes those. */
final class ErrandExecutor extends AbstractExecutorService {
  private final ExecutorService pool;

  ErrandExecutor(ExecutorService pool) {
    this.pool = pool;
  }

  @Override
  public void execute(Runnable task) {
    if (Errands.areTaken()) {
      Errands.add(new Errands.Errand(() -> runHere(task), () -> runInPool(task), false));
    } else {
      pool.execute(task);
    }
  }

  private void runHere(Runnable task) {
    try {
      task.run();
    } catch (Throwable thrown) {
      if (thrown instanceof InterruptedException) {
        // A mailbox throws this between two messages, and is scheduled again. The interrupt is the
        // lender's.
        Thread.currentThread().interrupt();
      } else {
        // Pekko decides what a fatal error means, and hears of one only from its own threads.
        Error fatal = thrown instanceof Error error ? error : new AssertionError(thrown);
        runInPool(
            () -> {
              throw fatal;
            });
      }
    }
  }

  private void runInPool(Runnable task) {
    try {
      pool.execute(task);
    } catch (RejectedExecutionException e) {
      LoggerFactory.getLogger(ErrandExecutor.class).debug("A task outlived its actor system", e);
    }
  }

  @Override
  public void shutdown() {
    pool.shutdown();
  }

  @Override
  public List<Runnable> shutdownNow() {
    return pool.shutdownNow();
  }

  @Override
  public boolean isShutdown() {
    return pool.isShutdown();
  }

  @Override
  public boolean isTerminated() {
    return pool.isTerminated();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return pool.awaitTermination(timeout, unit);
  }
}
