package dev.holdfast.session.simulation;

import dev.holdfast.persistence.concurrent.Threads;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/**
 * The threads of a world's branches. One runs only while the world waits for it, and hands back
 * when it blocks, so a seed still decides every order.
 */
final class Branches {
  private static final ExecutorService THREADS =
      Executors.newCachedThreadPool(Threads.named("simulated-branch"));

  private final Semaphore worldMayGo = new Semaphore(0);
  private final Set<Semaphore> blocked = new LinkedHashSet<>();
  private boolean inBranch;
  private boolean over;

  boolean isInBranch() {
    return inBranch;
  }

  /** Returns when {@code branch} has ended or blocks. */
  void start(Runnable branch) {
    inBranch = true;
    THREADS.execute(() -> {
      try {
        branch.run();
      } finally {
        worldMayGo.release();
      }
    });
    awaitBranch();
  }

  /**
   * From a branch. {@code later} is given what the world must run to have it go on. False if the
   * world has ended.
   */
  boolean block(Consumer<Runnable> later) {
    Semaphore own = new Semaphore(0);
    if (!over) {
      blocked.add(own);
      later.accept(() -> resume(own));
      worldMayGo.release();
      own.acquireUninterruptibly();
    }
    return !over;
  }

  void end() {
    over = true;
    List.copyOf(blocked).forEach(this::resume);
  }

  private void resume(Semaphore branch) {
    if (blocked.remove(branch)) {
      inBranch = true;
      branch.release();
      awaitBranch();
    }
  }

  private void awaitBranch() {
    worldMayGo.acquireUninterruptibly();
    inBranch = false;
  }
}
