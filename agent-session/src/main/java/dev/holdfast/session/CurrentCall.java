package dev.holdfast.session;

import dev.holdfast.session.internal.turn.Attempt;

/**
 * For code inside a step or an effect that is not handed what it needs, such as a model library's
 * tool.
 */
public final class CurrentCall {
  private CurrentCall() {}

  /** The key of the effect that this thread is making. Pass it on to the receiver. */
  public static String idempotencyKey() {
    return Attempt.current()
        .flatMap(Attempt::key)
        .orElseThrow(() ->
            new IllegalStateException("Only a tool that runs as an effect has an idempotency key"));
  }

  /**
   * From inside a step: records what a model's answer cost, whether or not the step then succeeds.
   */
  public static void report(ModelUse use) {
    Attempt.current()
        .filter(attempt -> attempt.key().isEmpty())
        .orElseThrow(
            () -> new IllegalStateException("A model's use is reported from inside a step"))
        .used(use);
  }
}
