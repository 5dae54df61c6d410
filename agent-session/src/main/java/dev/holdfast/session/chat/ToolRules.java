package dev.holdfast.session.chat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Call;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.Limit;
import dev.holdfast.session.Retry;
import dev.holdfast.session.internal.chat.BadArgumentsException;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.ToolOptions;
import dev.holdfast.session.internal.failure.Causes;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * How the calls of one tool are run. Start from an adapter's {@code ToolPolicy}. Each method gives
 * a changed copy.
 */
public abstract class ToolRules<P extends ToolRules<P>> {
  private final ToolOptions options;

  protected ToolRules(ToolOptions options) {
    this.options = options;
  }

  protected abstract P with(ToolOptions changed);

  /** Past it, an effect is in doubt and a read has failed. */
  public final P withTimeout(Duration timeout) {
    if (!timeout.isPositive()) {
      throw new IllegalArgumentException("A tool's timeout must be positive");
    }
    return change(call -> call.withTimeout(timeout));
  }

  /** A provider that is asked gives the text that the model is to see. */
  public final P whenInDoubt(InDoubt<String> policy) {
    return change(call ->
        call.whenInDoubt(
            switch (policy) {
              case InDoubt.AskProvider<String> provider ->
                  InDoubt.askProvider(key -> provider.lookup().run(key).map(Elements::text));
              case InDoubt.SendAgain<String> _ -> InDoubt.sendAgain();
              case InDoubt.Park<String> _ -> InDoubt.park();
            }));
  }

  /** An operator must allow each call first. The model is told of a refusal. */
  public final P withApproval() {
    return with(options.withApproval(options.approvalTimeout()));
  }

  /** If nobody has answered by then, the tool does not run, and the model is told so. */
  public final P withApproval(Duration expiry) {
    return with(options.withApproval(expiry));
  }

  /** See {@link Call#withLimit}. */
  public final P withLimit(Limit limit) {
    return change(call -> call.withLimit(limit));
  }

  /** The model is told only of the last attempt. */
  public final P withRetries(Retry retry) {
    // The same arguments would not bind the next time either.
    return change(call ->
        call.withRetries(
            retry.onlyIf(
                retry
                    .retryable()
                    .and(thrown -> Causes.find(thrown, BadArgumentsException.class).isEmpty()))));
  }

  /** See {@link Call#cleanOn}. The model is told the message of such an exception. */
  public final P cleanOn(Class<? extends Exception> type) {
    return cleanIf(type::isInstance);
  }

  public final P cleanIf(Predicate<Exception> more) {
    return change(call -> call.cleanIf(more));
  }

  final ToolOptions options() {
    return options;
  }

  private P change(UnaryOperator<Call<JsonNode>> change) {
    return with(options.withCall(change.apply(options.call())));
  }
}
