package dev.holdfast.session;

/**
 * An effect was done, but its result is too large to store or would not come back as it went. It is
 * not a {@link CallFailedException}, because the effect must not be made again.
 */
public final class UnusableResultException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private final Failure reason;

  public UnusableResultException(String call, Failure reason) {
    super(
        call + " succeeded, but its result could not be kept. " + reason.message(),
        reason.toThrowable());
    this.reason = reason;
  }

  public Failure reason() {
    return reason;
  }
}
