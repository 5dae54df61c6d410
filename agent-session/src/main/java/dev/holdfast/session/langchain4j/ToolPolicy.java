package dev.holdfast.session.langchain4j;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Call;
import dev.holdfast.session.InDoubt;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How the calls of one tool are run.
 *
 * @param hasSideEffect whether a call is an effect; if not it is a step, which a crash may repeat
 * @param timeout null for none
 * @param inDoubt a provider that is asked gives the text that the model is to see
 * @param needsApproval whether an operator must allow each call first. The model is told of a
 *     refusal
 */
public record ToolPolicy(
    boolean hasSideEffect,
    @Nullable Duration timeout,
    InDoubt<String> inDoubt,
    boolean needsApproval) {
  public ToolPolicy {
    if (timeout != null && timeout.compareTo(Duration.ZERO) <= 0) {
      throw new IllegalArgumentException("A tool's timeout must be positive");
    }
  }

  /** An effect that parks when in doubt. The default. */
  public static ToolPolicy effect() {
    return new ToolPolicy(true, null, InDoubt.park(), false);
  }

  /** For a tool that is safe to repeat. */
  public static ToolPolicy readOnly() {
    return new ToolPolicy(false, null, InDoubt.park(), false);
  }

  public ToolPolicy withTimeout(Duration newTimeout) {
    return new ToolPolicy(hasSideEffect, newTimeout, inDoubt, needsApproval);
  }

  public ToolPolicy whenInDoubt(InDoubt<String> policy) {
    return new ToolPolicy(hasSideEffect, timeout, policy, needsApproval);
  }

  public ToolPolicy withApproval() {
    return new ToolPolicy(hasSideEffect, timeout, inDoubt, true);
  }

  Call<JsonNode> call(String name) {
    Call<JsonNode> call = Call.of(name, JsonNode.class);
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
