package dev.holdfast.session;

import java.util.Optional;

/**
 * What to do about an effect that may or may not have happened. Sending again and asking are tried
 * a few times, with back-off; if the outcome is still unknown, the session parks.
 */
public sealed interface InDoubt<O> {
  /** The session waits until an operator resolves the effect. The default. */
  static <O> InDoubt<O> park() {
    return new Park<>();
  }

  /** For a receiver that honours idempotency keys. */
  static <O> InDoubt<O> sendAgain() {
    return new SendAgain<>();
  }

  /**
   * {@code lookup} is given the key. It returns the result if the effect happened, and empty to
   * have it sent.
   */
  static <O> InDoubt<O> askProvider(Calls.Step<String, Optional<O>> lookup) {
    return new AskProvider<>(lookup);
  }

  /** See {@link #park}. */
  record Park<O>() implements InDoubt<O> {}

  /** See {@link #sendAgain}. */
  record SendAgain<O>() implements InDoubt<O> {}

  /** See {@link #askProvider}. */
  record AskProvider<O>(Calls.Step<String, Optional<O>> lookup) implements InDoubt<O> {}
}
