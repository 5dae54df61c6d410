package dev.holdfast.persistence.internal.engine;

import dev.holdfast.persistence.concurrent.Futures;
import java.util.concurrent.CompletionStage;
import scala.concurrent.Future;
import scala.concurrent.Promise;

/** Hands results to Pekko. */
public final class ScalaFutures {
  private ScalaFutures() {}

  /**
   * Unlike the standard converter, fails with the cause itself, so that actors see typed errors.
   */
  public static <T> Future<T> of(CompletionStage<T> stage) {
    Promise<T> promise = Promise.apply();
    stage.whenComplete((value, failure) -> {
      if (failure == null) {
        promise.success(value);
      } else {
        promise.failure(Futures.cause(failure));
      }
    });
    return promise.future();
  }

  /** The same for a stage that Pekko Streams takes. */
  public static <T> CompletionStage<T> unwrapped(CompletionStage<T> stage) {
    return scala.jdk.javaapi.FutureConverters.asJava(of(stage));
  }
}
