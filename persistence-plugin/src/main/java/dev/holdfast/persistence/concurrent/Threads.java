package dev.holdfast.persistence.concurrent;

import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** Makes Holdfast's threads: named, and never the reason that a JVM stays up. */
public final class Threads {
  private Threads() {}

  public static ThreadFactory named(String prefix) {
    return Thread.ofPlatform()
        .name(prefix + "-", 1)
        .daemon()
        .inheritInheritableThreadLocals(false)
        .factory();
  }

  /** Lets started work finish: an interrupt would close an H2 file. */
  public static void drain(ExecutorService executor, Duration limit) {
    executor.shutdown();
    try {
      executor.awaitTermination(limit.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Waits up to ten seconds for a thread that has been told to end. */
  public static void awaitEnd(Thread thread) {
    try {
      thread.join(TimeUnit.SECONDS.toMillis(10));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
