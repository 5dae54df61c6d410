package dev.holdfast.session;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Why a session did not give what was asked of it. */
public abstract sealed class SessionException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private SessionException(String message) {
    super(message);
  }

  private SessionException(String message, @Nullable Failure cause) {
    super(message, cause == null ? null : cause.toThrowable());
  }

  /**
   * The turn ran and failed, or was cancelled. That is recorded: the same request id gives it
   * again, unless an operator resumes the turn.
   */
  public static final class TurnFailed extends SessionException {
    /** The {@link Failure#type} of a cancelled turn, or a withdrawn request. */
    public static final String CANCELLED = "cancelled";

    /** The {@link Failure#type} of a request that would have made sessions wait for one another. */
    public static final String CIRCLE = "circle";

    private static final long serialVersionUID = 1;
    private final Failure failure;

    @SuppressWarnings("serial") // List.copyOf gives a serializable list.
    private final List<String> effectsNotUndone;

    public TurnFailed(Failure failure, List<String> effectsNotUndone) {
      super(
          "The turn failed: "
              + failure
              + (effectsNotUndone.isEmpty()
                  ? ""
                  : ". Nothing undid its effects " + String.join(", ", effectsNotUndone)),
          failure);
      this.failure = failure;
      this.effectsNotUndone = List.copyOf(effectsNotUndone);
    }

    /** The effects that were done and that no compensation undid, each as its id and name. */
    public List<String> effectsNotUndone() {
      return effectsNotUndone;
    }

    public Failure failure() {
      return failure;
    }
  }

  /**
   * An effect may or may not have happened. Resolve it, then ask again with the same request id.
   */
  public static final class Parked extends SessionException {
    private static final long serialVersionUID = 1;

    public Parked(String message) {
      super(message);
    }

    /** {@code cause} is what the effect's last attempt threw. */
    public Parked(String message, @Nullable Failure cause) {
      super(message, cause);
    }
  }

  /**
   * The unfinished turn gets no further. It is tried again by itself; ask later with the same
   * request id.
   */
  public static final class Stuck extends SessionException {
    private static final long serialVersionUID = 1;

    public Stuck(String message, @Nullable Failure cause) {
      super(message, cause);
    }
  }

  /**
   * The code does not match the unfinished turn's record. Deploy code that does, or cancel the
   * turn.
   */
  public static final class Diverged extends SessionException {
    private static final long serialVersionUID = 1;

    private final Divergence divergence;

    public Diverged(Divergence divergence) {
      super(divergence + ". Deploy code that matches the record, or cancel the turn.");
      this.divergence = divergence;
    }

    public Divergence divergence() {
      return divergence;
    }
  }

  /**
   * The session is damaged. It resumes by itself once repaired; ask again with the same request id.
   */
  public static final class Quarantined extends SessionException {
    private static final long serialVersionUID = 1;

    public Quarantined(String message) {
      super(message);
    }
  }

  /** The session was erased, and its id cannot be used again. */
  public static final class Erased extends SessionException {
    private static final long serialVersionUID = 1;

    public Erased(String message) {
      super(message);
    }
  }

  /** There is no such session. */
  public static final class NotFound extends SessionException {
    private static final long serialVersionUID = 1;

    public NotFound(String message) {
      super(message);
    }
  }

  /**
   * The request does not fit the session, as when its id was used for another body. Nothing
   * changed.
   */
  public static final class Refused extends SessionException {
    private static final long serialVersionUID = 1;

    public Refused(String message) {
      super(message);
    }
  }

  /** A value is over a stated limit, which the message names. */
  public static final class TooLarge extends SessionException {
    private static final long serialVersionUID = 1;

    public TooLarge(String message) {
      super(message);
    }
  }

  /** Too much is waiting already. The request was not taken; send it again later. */
  public static final class Overloaded extends SessionException {
    private static final long serialVersionUID = 1;

    public Overloaded(String message) {
      super(message);
    }
  }

  /** No answer came in time. The turn may still finish; ask again with the same request id. */
  public static final class Unanswered extends SessionException {
    private static final long serialVersionUID = 1;

    public Unanswered(String message) {
      super(message);
    }
  }
}
