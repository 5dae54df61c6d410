package dev.holdfast.session;

/**
 * The recorded failure of a step, or of an effect that was not performed. Its cause is made from
 * the record, so that it is the same on replay.
 */
public final class CallFailedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final Failure failure;

  public CallFailedException(String call, Failure failure) {
    super(call + " failed: " + failure, failure.toThrowable());
    this.failure = failure;
  }

  public Failure failure() {
    return failure;
  }
}
