package dev.holdfast.session;

/**
 * The recorded failure of a step or an effect. It has no cause, so that it is the same on replay.
 */
public final class CallFailedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Failure failure;

  public CallFailedException(String call, Failure failure) {
    super(call + " failed: " + failure);
    this.failure = failure;
  }

  public Failure failure() {
    return failure;
  }
}
