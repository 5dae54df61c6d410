package dev.holdfast.session.chat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Call;
import dev.holdfast.session.Limit;
import dev.holdfast.session.Retry;
import dev.holdfast.session.internal.chat.Budget;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.chat.ModelErrors;
import dev.holdfast.session.internal.chat.ToolOptions;
import dev.holdfast.session.internal.record.StepNames;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The options that every adapter has. None is stored, so a deployment can change them in running
 * sessions.
 */
public abstract class ChatBuilder<B extends ChatBuilder<B>> {
  /** The state list that holds the conversation, unless {@link #memory} names another. */
  public static final String DEFAULT_MEMORY = "chat";

  private final Map<String, ToolOptions> policies = new TreeMap<>();
  private ToolOptions defaultPolicy = ToolOptions.EFFECT;
  private Call<JsonNode> modelCall =
      Call.of(StepNames.MODEL, JsonNode.class)
          .withTimeout(Duration.ofMinutes(10))
          .withRetries(Retry.upTo(20, Duration.ofSeconds(1)).onlyIf(ModelErrors::mayPass));
  private String memory = DEFAULT_MEMORY;
  private int tokens = 64_000;
  private int messages = 500;
  private int exchanges = Integer.MAX_VALUE;
  private int resultChars = 40_000;
  private @Nullable Summarizer summarizer;
  private boolean allowsCutText;

  protected ChatBuilder() {}

  protected abstract B self();

  public final B policy(String toolName, ToolRules<?> policy) {
    policies.put(toolName, policy.options());
    return self();
  }

  /** For tools with no policy of their own. At first an effect that parks when in doubt. */
  public final B defaultPolicy(ToolRules<?> policy) {
    defaultPolicy = policy.options();
    return self();
  }

  /** For one attempt at a model call. At first ten minutes. */
  public final B modelTimeout(Duration timeout) {
    modelCall = modelCall.withTimeout(timeout);
    return self();
  }

  /** For each attempt at a model call. */
  public final B modelLimit(Limit limit) {
    modelCall = modelCall.withLimit(limit);
    return self();
  }

  /**
   * Retries all but a refusal and a cut answer. At first a failure that may pass is tried 20 times,
   * over about 13 minutes.
   */
  public final B modelRetries(int attempts, Duration backoff) {
    return modelRetries(
        Retry.upTo(attempts, backoff).onlyIf(thrown -> !ModelErrors.isFinal(thrown)));
  }

  public final B modelRetries(Retry retry) {
    modelCall = modelCall.withRetries(retry);
    return self();
  }

  /** Names the state list, so that one session can hold several conversations. */
  public final B memory(String list) {
    memory = list;
    return self();
  }

  /**
   * Shows the model the newest earlier exchanges that fit both limits. All are still kept. At first
   * 64,000 tokens, at four characters each, and 500 messages.
   */
  public final B budget(int maxTokens, int maxMessages) {
    tokens = atLeast(0, maxTokens, "A budget of tokens");
    messages = atLeast(0, maxMessages, "A budget of messages");
    return self();
  }

  /** Shows the model at most this many earlier exchanges. */
  public final B window(int maxExchanges) {
    exchanges = atLeast(0, maxExchanges, "window");
    return self();
  }

  /**
   * When the history outgrows its budget, all but the newest half of the budget is replaced by a
   * summary.
   */
  public final B summarizer(Summarizer hook) {
    summarizer = hook;
    return self();
  }

  /**
   * Shows the model only the start of a longer result. The record has all of it. At first 40,000.
   */
  public final B maxResultChars(int chars) {
    resultChars = atLeast(1, chars, "maxResultChars");
    return self();
  }

  /**
   * Passes on text that the model did not finish, for code that looks at the finish reason itself.
   * A cut tool call still never runs.
   */
  public final B allowCutText() {
    allowsCutText = true;
    return self();
  }

  protected final ChatOptions options() {
    return new ChatOptions(
        Map.copyOf(policies),
        defaultPolicy,
        modelCall,
        memory,
        new Budget(tokens, messages, exchanges, resultChars),
        summarizer,
        allowsCutText);
  }

  protected static int atLeast(int least, int value, String what) {
    if (value < least) {
      throw new IllegalArgumentException(what + " must be at least " + least);
    }
    return value;
  }
}
