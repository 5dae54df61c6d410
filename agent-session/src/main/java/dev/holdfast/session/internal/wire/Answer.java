package dev.holdfast.session.internal.wire;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.holdfast.guard.gate.Region;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.Failure;
import dev.holdfast.session.Progress;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.state.Chunks;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a session says to a command. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
@JsonSubTypes({
  @JsonSubTypes.Type(Answer.Done.class), @JsonSubTypes.Type(Answer.Replied.class),
      @JsonSubTypes.Type(Answer.StateCopy.class),
  @JsonSubTypes.Type(Answer.RegionsAre.class), @JsonSubTypes.Type(Answer.Progressed.class),
      @JsonSubTypes.Type(Answer.Retry.class),
  @JsonSubTypes.Type(Answer.Refusal.class)
})
public sealed interface Answer {
  record Done() implements Answer {}

  record Replied(Json value) implements Answer {}

  record StateIs(Chunks values) implements Answer {}

  /** {@link StateIs} on its way to another node. */
  record StateCopy(List<Change> chunks) implements Answer {
    static StateCopy of(Chunks values) {
      List<Change> chunks = new ArrayList<>();
      values.forEach((key, value) -> chunks.add(Change.of(key, value)));
      return new StateCopy(chunks);
    }

    StateIs restore() {
      Chunks values = Chunks.EMPTY;
      for (Change chunk : chunks) {
        values = values.with(chunk.key(), requireNonNull(chunk.value()).read());
      }
      return new StateIs(values);
    }
  }

  record RegionsAre(List<Region> regions) implements Answer {}

  /**
   * What directly follows the progress with id {@code after}. The {@code first} answers a watch
   * that named none.
   */
  record Progressed(String after, boolean first, List<Progress> progress) implements Answer {}

  /** This owner cannot answer; send the command again. */
  record Retry(String cause) implements Answer {}

  /** A {@link SessionException} as data. */
  record Refusal(
      Kind kind,
      String message,
      @Nullable Failure failure,
      @Nullable Divergence divergence,
      List<String> notUndone)
      implements Answer {
    /** Which exception. */
    public enum Kind {
      TURN_FAILED,
      PARKED,
      DIVERGED,
      STUCK,
      QUARANTINED,
      ERASED,
      NOT_FOUND,
      REFUSED,
      OVERLOADED
    }

    public static Refusal of(Kind kind, String message) {
      return of(kind, message, null);
    }

    public static Refusal of(Kind kind, String message, @Nullable Failure cause) {
      return new Refusal(kind, message, cause, null, List.of());
    }

    public SessionException toException() {
      return switch (kind) {
        case TURN_FAILED -> new SessionException.TurnFailed(requireNonNull(failure), notUndone);
        case PARKED -> new SessionException.Parked(message, failure);
        case STUCK -> new SessionException.Stuck(message, failure);
        case DIVERGED -> new SessionException.Diverged(requireNonNull(divergence));
        case QUARANTINED -> new SessionException.Quarantined(message);
        case ERASED -> new SessionException.Erased(message);
        case NOT_FOUND -> new SessionException.NotFound(message);
        case REFUSED -> new SessionException.Refused(message);
        case OVERLOADED -> new SessionException.Overloaded(message);
      };
    }
  }
}
