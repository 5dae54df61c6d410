package dev.holdfast.session.internal.chat;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Call;
import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Failure;
import dev.holdfast.session.NotApprovedException;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.Transactions;
import dev.holdfast.session.UnusableResultException;
import dev.holdfast.session.internal.turn.Attempt;
import dev.holdfast.session.internal.turn.Turns;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Takes one of a model's tool calls through its policy, to what the model is to be told. */
public record ToolRun(Calls turn, ToolOptions policy, ToolCall call) {
  /** Turns that are in format r1 gave the model an operator's words alone. */
  private static final String NAMES_RESOLUTIONS = "holdfast-chat-names-resolutions";

  /**
   * How a call ended.
   *
   * @param element the result or the error, as one of {@link Elements}
   * @param failure what the tool threw, if that is why it was not performed
   */
  public record Outcome(JsonNode element, @Nullable Failure failure) {
    public boolean hadBadArguments() {
      return failure != null && failure.type().equals(BadArgumentsException.class.getName());
    }
  }

  /**
   * Runs {@code work}, if the arguments fit and any approval is given.
   *
   * @param schema of the tool's parameters; missing if it is not known here
   * @param awaiting runs the wait for an approval
   */
  public Outcome run(
      JsonNode schema, Consumer<Function<Calls, Approval>> awaiting, Supplier<JsonNode> work) {
    Optional<String> misfit = Arguments.misfit(schema, call.arguments());
    if (misfit.isPresent() && !Turns.beganInR1(turn)) {
      // A step, so that a call which was recorded before its parameter was renamed diverges here.
      return error(
          turn.step("refuse-unknown-parameters", call.name(), String.class, _ -> misfit.get()),
          null);
    }
    try {
      if (policy.needsApproval()) {
        JsonNode detail = Arguments.readable(call.arguments());
        Duration timeout = policy.approvalTimeout();
        awaiting.accept(calls ->
            timeout == null
                ? calls.awaitApproval(call.name(), detail)
                : calls.awaitApproval(call.name(), detail, timeout));
      }
      return new Outcome(work.get(), null);
    } catch (NotApprovedException | SessionException.TooLarge e) {
      return error(String.valueOf(e.getMessage()), null);
    } catch (UnusableResultException e) {
      return new Outcome(
          Elements.text("The call succeeded, so do not repeat it. " + e.reason().message()), null);
    } catch (CallFailedException e) {
      Failure failure = e.failure();
      return failure.type().equals(Resolution.Failed.TYPE)
              && turn.version(NAMES_RESOLUTIONS, 1) == 1
          ? error(
              ("An operator found that this call failed, and had no effect. " + failure.message())
                  .strip(),
              null)
          : error(failure.message().isBlank() ? failure.type() : failure.message(), failure);
    }
  }

  /**
   * The same for a library's own loop, whose conversation is {@code memory}.
   *
   * @param note what the model may see of an element, if the library never stores it
   */
  public Outcome run(
      JsonNode schema,
      @Nullable Memory memory,
      UnaryOperator<JsonNode> note,
      Callable<JsonNode> tool) {
    boolean noted = memory != null && policy.hasSideEffect();
    Outcome outcome =
        run(
            schema,
            approval -> {
              var _ = approval.apply(turn);
            },
            () -> {
              if (noted) {
                requireNonNull(memory).toolWillRun(call);
              }
              return perform(tool);
            });
    if (noted) {
      requireNonNull(memory).toolEnded(note.apply(outcome.element));
    }
    return outcome;
  }

  /** Makes the step, the effect or the transaction. */
  public JsonNode perform(Callable<JsonNode> tool) {
    Call<JsonNode> named = policy.callOf(call.name());
    if (!policy.hasSideEffect()) {
      return turn.step(
          named,
          call.arguments(),
          _ -> {
            Attempt.current().ifPresent(Attempt::callsTool);
            return tool.call();
          });
    }
    Transactions database = policy.transactions();
    JsonNode result =
        database == null
            ? turn.effect(named, call.arguments(), (_, _) -> tool.call())
            : turn.transaction(named, database, call.arguments(), (_, _) -> tool.call());
    // An operator who resolves an effect may give any JSON, which the model then sees as text.
    Supplier<String> text = () -> result.isTextual() ? result.asText() : result.toString();
    if (turn.resolvedBy().isPresent() && turn.version(NAMES_RESOLUTIONS, 1) == 1) {
      return Elements.text(
          "An operator confirmed that this call succeeded. "
              + (result.isNull() ? "Its result is not known." : "Its result: " + text.get()));
    }
    return Elements.isResultObject(result) ? result : Elements.text(text.get());
  }

  private Outcome error(String why, @Nullable Failure failure) {
    return new Outcome(Elements.error(call, why), failure);
  }
}
