package dev.holdfast.session;

import dev.holdfast.session.internal.turn.Turns;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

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
   * Work inside a database transaction. It must not commit, roll back or close {@code connection}.
   */
  @FunctionalInterface
  interface Update<I, O> {
    O run(Connection connection, I input) throws Exception;
  }

  /**
   * Gives the reply to a request that a waiting turn has taken. What it throws fails that request
   * alone.
   */
  @FunctionalInterface
  interface Responder<I> {
    Object answer(Calls calls, I request) throws Exception;
  }

  /**
   * Those of the turn or branch that this thread is running, for code that is not handed them.
   *
   * @throws IllegalStateException outside a turn
   */
  static Calls current() {
    return Turns.current();
  }

  SessionId sessionId();

  /** The turn's number: 1 for a session's first. */
  long number();

  /** The id of the request that began the turn. */
  String requestId();

  /**
   * The session's state. Changes take effect together, when the turn ends well. A branch sees its
   * own changes, and its parent sees them once the group has ended. Two branches may not change the
   * same name.
   */
  State state();

  /**
   * * Runs work that is safe to repeat, such as a model call or a read, and records its result.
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
   * An effect on the application's own database. Its writes and its result commit together, so it
   * happens exactly once and needs no policy for doubt.
   *
   * @throws CallFailedException if it was rolled back, now or when it was recorded
   */
  <I, O> O transaction(
      Call<O> call, Transactions database, I input, Update<? super I, ? extends O> update);

  default <I, O> O transaction(
      String name,
      Transactions database,
      I input,
      Class<O> resultType,
      Update<? super I, ? extends O> update) {
    return transaction(Call.of(name, resultType), database, input, update);
  }

  /**
   * Registers an effect that undoes earlier work. These run, last first, if the turn fails or is
   * cancelled. A branch's also run when its group throws, or it loses a race.
   */
  <I, O> void onFailure(Call<O> call, I input, Tool<? super I, ? extends O> tool);

  default <I> void onFailure(String name, I input, Tool<? super I, ?> tool) {
    onFailure(Call.of(name, Object.class), input, tool);
  }

  /**
   * Has another session run one turn, exactly once, and waits for its reply without a thread. A
   * cancel is passed on to it.
   *
   * @throws CallFailedException if that turn failed, or would have to wait for this one
   */
  <I, O> O ask(Session<I, O> child, I request);

  /** As {@link #ask}, but goes on at once, and passes no cancel on. Gives the request's id. */
  default <I> String start(Session<I, ?> other, I request) {
    return start(other, null, request);
  }

  /** The same under an id of your own, which that session runs once. With null, one is made. */
  <I> String start(Session<I, ?> other, @Nullable String requestId, I request);

  /** Leaves a value, exactly once, for another session's {@link #awaitSignal}. */
  void signal(Session<?, ?> other, String name, Object value);

  /**
   * Runs all branches at once, and returns their results in order. When all have ended, the first
   * failure is thrown.
   */
  <O> List<O> parallel(List<? extends Branch<O>> branches);

  /** As {@link #parallel}, but the first failure cancels the other branches. */
  <O> List<O> failFast(List<? extends Branch<O>> branches);

  /** Returns or throws as the first branch to end does, and cancels the others. */
  <O> O race(List<? extends Branch<O>> branches);

  /**
   * Runs {@code work} as a branch. Until that has ended, the session's requests go to {@code
   * responder}, one after another, and begin no turn.
   */
  <I, O> O whileAnswering(Class<I> requestType, Responder<? super I> responder, Branch<O> work);

  /**
   * Marks a change to the turn's code. Returns 0 in a turn that got past this point before the
   * marker existed, and otherwise the {@code latest} that was deployed when the turn first came
   * here.
   */
  int version(String change, int latest);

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
   * Sends text, such as a model's next token, to whoever is watching. Not stored. Also allowed
   * inside a step or an effect.
   */
  void progress(String text);
}
