package dev.holdfast.session.chat;

/** A model's answer is not whole, so none of its tools ran and its text is no reply. */
public final class AnswerCutException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public AnswerCutException(String finishReason) {
    super(
        "The model's answer was cut off ("
            + finishReason
            + "). If that is its length, give the model a higher limit of output tokens.");
  }
}
