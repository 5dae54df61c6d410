package dev.holdfast.session;

/** The sum of a session's {@link ModelUse}s. */
public record TokenTotals(long answers, long inputTokens, long outputTokens) {
  public static final TokenTotals NONE = new TokenTotals(0, 0, 0);

  public TokenTotals plus(ModelUse use) {
    return new TokenTotals(
        answers + 1, inputTokens + use.inputTokens(), outputTokens + use.outputTokens());
  }
}
