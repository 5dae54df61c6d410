package dev.holdfast.persistence.concurrent;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Blocks until a condition holds, but never for good. */
public final class Waiting {
  /** Far beyond any honest wait, so that a slow machine does not reach it. */
  public static final Duration LIMIT = Duration.ofSeconds(90);

  private static final long MAX_POLL_MILLIS = 40;

  private Waiting() {}

  /** Throws, naming {@code what}, if it never comes. */
  public static void until(String what, BooleanSupplier condition) {
    if (!within(LIMIT, condition)) {
      throw new IllegalStateException("Gave up waiting for " + what);
    }
  }

  /** Looks less often as the wait grows. */
  public static boolean within(Duration limit, BooleanSupplier condition) {
    long started = System.nanoTime();
    while (!condition.getAsBoolean()) {
      Duration waited = Duration.ofNanos(System.nanoTime() - started);
      if (waited.compareTo(limit) > 0) {
        return false;
      }
      pause(Duration.ofMillis(Math.min(MAX_POLL_MILLIS, 1 + waited.toMillis() / 16)));
    }
    return true;
  }

  public static void pause(Duration length) {
    try {
      Thread.sleep(length.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("The wait was interrupted", e);
    }
  }
}
