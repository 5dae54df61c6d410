package dev.holdfast.faults.cluster.faults;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Waits on conditions. The limit is far beyond any honest wait, so a slow machine does not reach
 * it.
 */
public final class Patience {
  public static final Duration LIMIT = Duration.ofSeconds(90);
  private static final Duration POLL = Duration.ofMillis(40);

  private Patience() {}

  /** Throws, naming {@code what}, if it never comes. */
  public static void until(String what, BooleanSupplier condition) {
    if (!within(LIMIT, condition)) {
      throw new IllegalStateException("Gave up waiting for " + what);
    }
  }

  public static boolean within(Duration limit, BooleanSupplier condition) {
    long started = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - started > limit.toNanos()) {
        return false;
      }
      pause(POLL);
    }
    return true;
  }

  /** For a length of time that is itself part of a fault or of the load. */
  public static void pause(Duration length) {
    try {
      Thread.sleep(length.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("The run was interrupted", e);
    }
  }
}
