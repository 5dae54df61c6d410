package dev.holdfast.session.langchain4j;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Call;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.Limit;
import dev.holdfast.session.Retry;
import dev.langchain4j.exception.ToolArgumentsException;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How the calls of one tool are run.
 *
 * @param hasSideEffect whether a call is an effect; if not it is a step, which a crash may repeat
 *     and which is never in doubt
 * @param timeout null for none
 * @param inDoubt a provider that is asked gives the text that the model is to see
 * @param needsApproval whether an operator must allow each call first. The model is told of a
 *     refusal
 * @param clean the exceptions that mean that a call was not performed, so that the model may be
 *     told
 * @param approvalTimeout after which no answer counts as a refusal; null for never
 */
public record ToolPolicy(
    boolean hasSideEffect,
    @Nullable Duration timeout,
    InDoubt<String> inDoubt,
    boolean needsApproval,
    Retry retry,
    Predicate<Exception> clean,
    @Nullable Duration approvalTimeout,
    List<Limit> limits) {

  public ToolPolicy {
    if (timeout != null && timeout.compareTo(Duration.ZERO) <= 0) {
      throw new IllegalArgumentException("A tool's timeout must be positive");
    }
  }

  /** An effect that parks when in doubt. The default. */
  public static ToolPolicy effect() {
    return new ToolPolicy(
        true, null, InDoubt.park(), false, Retry.NEVER, thrown -> false, null, List.of());
  }

  /** For a tool that is safe to repeat. */
  public static ToolPolicy readOnly() {
    return new ToolPolicy(
        false, null, InDoubt.park(), false, Retry.NEVER, thrown -> false, null, List.of());
  }

  public ToolPolicy withTimeout(Duration newTimeout) {
    return new ToolPolicy(
        hasSideEffect, newTimeout, inDoubt, needsApproval, retry, clean, approvalTimeout, limits);
  }

  public ToolPolicy whenInDoubt(InDoubt<String> policy) {
    return new ToolPolicy(
        hasSideEffect, timeout, policy, needsApproval, retry, clean, approvalTimeout, limits);
  }

  public ToolPolicy withApproval() {
    return new ToolPolicy(
        hasSideEffect, timeout, inDoubt, true, retry, clean, approvalTimeout, limits);
  }

  /** If nobody has answered by then, the tool does not run, and the model is told so. */
  public ToolPolicy withApproval(Duration expiry) {
    return new ToolPolicy(hasSideEffect, timeout, inDoubt, true, retry, clean, expiry, limits);
  }

  /** See {@link Call#withLimit}. */
  public ToolPolicy withLimit(Limit limit) {
    return new ToolPolicy(
        hasSideEffect,
        timeout,
        inDoubt,
        needsApproval,
        retry,
        clean,
        approvalTimeout,
        Stream.concat(limits.stream(), Stream.of(limit)).toList());
  }

  /** The model is told only of the last attempt. */
  public ToolPolicy withRetries(Retry newRetry) {
    return new ToolPolicy(
        hasSideEffect, timeout, inDoubt, needsApproval, newRetry, clean, approvalTimeout, limits);
  }

  /** See {@link Call#cleanOn}. */
  public ToolPolicy cleanOn(Class<? extends Exception> type) {
    return cleanIf(type::isInstance);
  }

  public ToolPolicy cleanIf(Predicate<Exception> more) {
    return new ToolPolicy(
        hasSideEffect,
        timeout,
        inDoubt,
        needsApproval,
        retry,
        clean.or(more),
        approvalTimeout,
        limits);
  }

  Call<JsonNode> call(String name) {
    // The same arguments would not bind the next time either.
    Retry bound =
        retry.onlyIf(
            retry
                .retryable()
                .and(thrown -> !(thrown.getCause() instanceof ToolArgumentsException)));
    Call<JsonNode> call = Call.of(name, JsonNode.class).withRetries(bound).cleanIf(clean);
    for (Limit limit : limits) {
      call = call.withLimit(limit);
    }
    if (inDoubt instanceof InDoubt.AskProvider<String> provider) {
      call =
          call.whenInDoubt(
              InDoubt.askProvider(key -> provider.lookup().run(key).map(History::text)));
    } else if (inDoubt instanceof InDoubt.SendAgain) {
      call = call.whenInDoubt(InDoubt.sendAgain());
    }
    return timeout == null ? call : call.withTimeout(timeout);
  }
}
