package dev.holdfast.operator.desk;

import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;

/** Waits for the library's asynchronous calls. */
public final class Stages {
  private Stages() {}

  /** The result, or the failure as it was thrown. */
  public static <T> T join(CompletionStage<T> stage) {
    try {
      return stage.toCompletableFuture().join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }
}
