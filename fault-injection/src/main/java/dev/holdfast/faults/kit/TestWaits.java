package dev.holdfast.faults.kit;

import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.concurrent.Waiting;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Waits that fail the test when they run out. */
final class TestWaits {
  private static final Duration LIMIT = Duration.ofSeconds(60);

  private TestWaits() {}

  static void until(String what, BooleanSupplier condition) {
    if (!Waiting.within(LIMIT, condition)) {
      throw new AssertionError(
          "Gave up waiting for " + what + ", which gets " + LIMIT.toSeconds() + " s");
    }
  }

  /** The result, or the failure as it was thrown. */
  static <T> T result(CompletionStage<T> stage) {
    return Futures.join(stage.toCompletableFuture().orTimeout(LIMIT.toSeconds(), TimeUnit.SECONDS));
  }
}
