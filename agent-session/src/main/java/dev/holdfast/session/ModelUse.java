package dev.holdfast.session;

/**
 * What one answer of a model cost, and why it ended. What is not known is empty or 0.
 *
 * @param finishReason in lower case, such as {@code stop} or {@code length}
 */
public record ModelUse(String model, long inputTokens, long outputTokens, String finishReason) {
  private static final int MAX_NAME_CHARS = 200;

  public ModelUse {
    // A server chooses these, and they become tags of metrics.
    model = model.substring(0, Math.min(model.length(), MAX_NAME_CHARS));
    finishReason = finishReason.substring(0, Math.min(finishReason.length(), MAX_NAME_CHARS));
    inputTokens = Math.max(0, inputTokens);
    outputTokens = Math.max(0, outputTokens);
  }
}
