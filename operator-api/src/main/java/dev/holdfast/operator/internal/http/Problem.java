package dev.holdfast.operator.internal.http;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.SessionException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.apache.pekko.http.scaladsl.model.IllegalUriException;
import org.slf4j.LoggerFactory;

/** A failure as it crosses HTTP. */
public final class Problem extends RuntimeException {
  private static final long serialVersionUID = 1;

  /**
   * The status of each kind, what a client throws for it, and the exceptions that it stands for.
   */
  @SuppressWarnings("ImmutableEnumChecker") // The functions and lists never change.
  public enum Kind {
    BAD_REQUEST(
        400,
        IllegalArgumentException::new,
        IllegalArgumentException.class,
        StoreSetupException.class,
        IllegalUriException.class),
    UNAUTHORIZED(401, IllegalArgumentException::new),
    FORBIDDEN(403, IllegalArgumentException::new),
    NOT_FOUND(404, SessionException.NotFound::new, SessionException.NotFound.class),
    METHOD_NOT_ALLOWED(405, IllegalArgumentException::new),
    REFUSED(
        409,
        SessionException.Refused::new,
        SessionException.Refused.class,
        IllegalStateException.class),
    IN_DOUBT(409, SessionException.Parked::new, SessionException.Parked.class),
    DIVERGED(409, SessionException.Refused::new, SessionException.Diverged.class),
    STUCK(409, message -> new SessionException.Stuck(message, null), SessionException.Stuck.class),
    QUARANTINED(
        409,
        SessionException.Quarantined::new,
        SessionException.Quarantined.class,
        DamagedStreamException.class,
        BitFlipException.class),
    ERASED(
        410,
        SessionException.Erased::new,
        SessionException.Erased.class,
        ErasedStreamException.class),
    TOO_LARGE(413, SessionException.TooLarge::new, SessionException.TooLarge.class),
    TURN_FAILED(422, SessionException.Refused::new, SessionException.TurnFailed.class),
    OVERLOADED(429, SessionException.Overloaded::new, SessionException.Overloaded.class),
    UNAVAILABLE(
        503,
        StoreUnavailableException::new,
        StoreException.class,
        UncheckedIOException.class,
        org.apache.pekko.stream.AbruptTerminationException.class,
        RejectedExecutionException.class),
    UNANSWERED(504, SessionException.Unanswered::new, SessionException.Unanswered.class),
    INTERNAL(500, StoreUnavailableException::new);

    private final int status;
    private final Function<String, RuntimeException> inClient;
    private final List<Class<?>> causes;

    Kind(int status, Function<String, RuntimeException> inClient, Class<?>... causes) {
      this.status = status;
      this.inClient = inClient;
      this.causes = List.of(causes);
    }

    public int status() {
      return status;
    }

    public RuntimeException toException(String message) {
      return inClient.apply(message);
    }
  }

  private final Kind kind;

  public Problem(Kind kind, String message) {
    super(message, null, false, false);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }

  public String message() {
    return String.valueOf(getMessage());
  }

  public static Problem of(Throwable thrown) {
    Throwable failure = Futures.cause(thrown);
    if (failure instanceof Problem problem) {
      return problem;
    }
    if (failure instanceof TimeoutException) {
      return new Problem(
          Kind.UNANSWERED, "No answer came in time. The request may still take effect.");
    }
    for (Kind kind : Kind.values()) {
      if (kind.causes.stream().anyMatch(cause -> cause.isInstance(failure))) {
        return new Problem(kind, String.valueOf(failure.getMessage()));
      }
    }
    LoggerFactory.getLogger(Problem.class).error("A request failed", failure);
    return new Problem(Kind.INTERNAL, "The node failed; see its log");
  }
}
