package dev.holdfast.session;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.random.RandomGenerator;

/**
 * What a turn, or one parallel branch of it, can do durably. Use it only on the thread that was
 * given it, and not inside a step or an effect. Inputs and results are stored as JSON.
 */
public interface Calls {
  /** Work that is safe to repeat. */
  @FunctionalInterface
  interface Step<I, O> {
    O run(I input) throws Exception;
  }

  /** Work with a side effect. Pass {@code key} on to the receiver as its idempotency key. */
  @FunctionalInterface
  interface Tool<I, O> {
    O run(I input, String key) throws Exception;
  }

  /** One of several things done at once. */
  @FunctionalInterface
  interface Branch<O> {
    O run(Calls calls) throws Exception;
  }

  /**
   * Runs work that is safe to repeat, such as a model call or a read, and records its result.
   *
   * @throws CallFailedException if it failed, now or when it was recorded
   */
  <I, O> O step(Call<O> call, I input, Step<? super I, ? extends O> step);

  default <I, O> O step(
      String name, I input, Class<O> resultType, Step<? super I, ? extends O> step) {
    return step(Call.of(name, resultType), input, step);
  }

  /**
   * Commits an intent, runs {@code tool}, and records its result. If the tool gives no result, and
   * nothing shows that it was not performed, the effect is in doubt and follows the policy of
   * {@code call}.
   *
   * @throws CallFailedException if it was not performed, now or when it was recorded
   * @throws UnusableResultException if it was done, but its result could not be kept
   */
  <I, O> O effect(Call<O> call, I input, Tool<? super I, ? extends O> tool);

  default <I, O> O effect(
      String name, I input, Class<O> resultType, Tool<? super I, ? extends O> tool) {
    return effect(Call.of(name, resultType), input, tool);
  }

  /**
   * The operator who gave the outcome of the last effect. Empty if its tool or its provider did.
   */
  Optional<String> resolvedBy();

  /**
   * Runs all branches at once, and returns their results in order. When all have ended, the first
   * failure is thrown.
   */
  <O> List<O> parallel(List<? extends Branch<O>> branches);

  /**
   * Waits, holding no thread, until an operator answers.
   *
   * @throws NotApprovedException if the answer is no
   */
  Approval awaitApproval(String name, Object detail);

  /** As {@link #awaitApproval(String, Object)}; no answer within {@code timeout} counts as no. */
  Approval awaitApproval(String name, Object detail, Duration timeout);

  /**
   * Takes the oldest signal of this name that the session has received, waiting for one if need be.
   * One that does not fit {@code type} is set aside.
   */
  <T> T awaitSignal(String name, Class<T> type);

  /** Empty if no signal came within {@code timeout}. */
  <T> Optional<T> awaitSignal(String name, Class<T> type, Duration timeout);

  /** A durable timer. */
  void sleep(Duration duration);

  /** The time, recorded. */
  Instant now();

  /** A generator with a recorded seed. Not for secrets. */
  RandomGenerator random();

  /** A random id, recorded. */
  UUID newId();

  /**
   * Sends text, such as a model's next token, to whoever is watching. Not stored. Allowed anywhere.
   */
  void progress(String text);
}
