package dev.holdfast.session.internal.schedule;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Agent;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Call;
import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.Schedule;
import dev.holdfast.session.ScheduleStatus;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.Turn;
import dev.holdfast.session.internal.turn.Turns;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The agent whose sessions are schedules. A turn waits for the next firing, starts what is due, and
 * sends its own session the request for the next wait. A change is a request too, with a signal
 * that ends the wait before it.
 */
public final class ScheduleAgent implements Agent<ScheduleAgent.Request, ScheduleAgent.Stored> {
  public static final String NAME = "holdfast.schedule";

  /** The signal that ends a wait. */
  public static final String LOOK = "look";

  /** The key of the one value in a schedule's state. */
  public static final String KEY = "schedule";

  private static final Call<Boolean> HAS_OUTCOME =
      Call.of("last-firing-ended", Boolean.class).withRetries(5, Duration.ofSeconds(1));

  /** Makes handles on sessions. */
  public interface Handles {
    <I, O> Session<I, O> of(SessionId id, Class<I> requestType, Class<O> replyType);
  }

  /** What a request does. */
  public enum Action {
    WAIT,
    PUT,
    PAUSE,
    RESUME,
    TRIGGER,
    REMOVE
  }

  /** {@code definition} is for {@link Action#PUT}. */
  public record Request(Action action, @Nullable Definition definition, String operator) {}

  /** What is sent, where and when. */
  public record Definition(Schedule schedule, String session, JsonNode request) {}

  /**
   * A schedule's state.
   *
   * @param definition null if it was removed, or never set
   * @param next null while it does not fire
   * @param lastRequestId of the last firing
   */
  public record Stored(
      @Nullable Definition definition,
      @Nullable Instant next,
      @Nullable Instant last,
      @Nullable String lastRequestId,
      long fired,
      long skipped) {
    static final Stored NONE = new Stored(null, null, null, null, 0, 0);

    public Optional<ScheduleStatus> status(String name) {
      return Optional.ofNullable(definition)
          .map(set ->
              new ScheduleStatus(
                  name,
                  set.schedule,
                  SessionId.parse(set.session),
                  set.request,
                  next,
                  last,
                  fired,
                  skipped));
    }

    Stored with(Definition newDefinition, @Nullable Instant newNext) {
      return new Stored(newDefinition, newNext, last, lastRequestId, fired, skipped);
    }

    Stored skipping(long more) {
      return new Stored(definition, next, last, lastRequestId, fired, skipped + more);
    }
  }

  private final Handles handles;
  private final BiPredicate<SessionId, String> hasOutcome;

  /** {@code hasOutcome} takes a session and a request's id, and blocks. */
  public ScheduleAgent(Handles handles, BiPredicate<SessionId, String> hasOutcome) {
    this.handles = handles;
    this.hasOutcome = hasOutcome;
  }

  public AgentDefinition<Request, Stored> definition() {
    return AgentDefinition.of(NAME, Request.class, Stored.class, this);
  }

  @Override
  public Stored run(Turn turn, Request request) {
    Optional<Stored> before = turn.state().get(KEY, Stored.class);
    Stored after = next(turn, request, before.orElse(Stored.NONE));
    turn.state().put(KEY, after);
    // Even a schedule that does not fire keeps waiting, since retention erases idle sessions.
    if (request.action == Action.WAIT || before.isEmpty()) {
      turn.start(
          handles.of(turn.sessionId(), Request.class, Stored.class),
          new Request(Action.WAIT, null, ""));
    }
    return after;
  }

  private Stored next(Turn turn, Request request, Stored stored) {
    Definition set = stored.definition;
    if (request.action == Action.WAIT) {
      return await(turn, stored);
    }
    if (request.action == Action.PUT) {
      Definition wanted = requireNonNull(request.definition);
      boolean keepsTimes =
          set != null && (stored.next == null || hasSameTimes(set.schedule, wanted.schedule));
      // The last firing went to the session that was set then, and no other will ever end it.
      boolean keepsSession =
          set != null
              && set.session.equals(wanted.session)
              && set.schedule.overlap() != Schedule.Overlap.ALLOW;
      return new Stored(
          wanted,
          keepsTimes ? stored.next : first(turn, wanted),
          stored.last,
          keepsSession ? stored.lastRequestId : null,
          stored.fired,
          stored.skipped);
    }
    if (set == null || request.action == Action.REMOVE) {
      return Stored.NONE;
    }
    return switch (request.action) {
      case PAUSE -> stored.with(set, null);
      case RESUME -> stored.next != null ? stored : stored.with(set, first(turn, set));
      default -> fire(turn, stored, turn.now(), " by hand " + turn.number());
    };
  }

  private static boolean hasSameTimes(Schedule one, Schedule other) {
    return one.equals(other.whenMissed(one.missed()).whenOverlapping(one.overlap()));
  }

  private static Instant first(Turn turn, Definition set) {
    return new Firings(set.schedule).after(turn.now().truncatedTo(ChronoUnit.SECONDS));
  }

  private Stored await(Turn turn, Stored stored) {
    if (stored.next == null) {
      turn.awaitSignal(LOOK, Boolean.class);
      return stored;
    }
    Turns.awaitSignalUntil(turn, LOOK, Boolean.class, stored.next);
    Definition set = requireNonNull(stored.definition);
    Instant now = turn.now();
    Firings.Due due =
        turn.step(
            "due",
            now,
            Firings.Due.class,
            until -> new Firings(set.schedule).due(stored.next, until));
    Stored after = stored.with(set, due.next()).skipping(due.missed());
    for (Instant time : due.times()) {
      after = fire(turn, after, time, "");
    }
    return after;
  }

  private Stored fire(Turn turn, Stored stored, Instant time, String suffix) {
    Definition set = requireNonNull(stored.definition);
    SessionId target = SessionId.parse(set.session);
    Schedule.Overlap overlap = set.schedule.overlap();
    String requestId = turn.sessionId().name() + "@" + time + suffix;
    try {
      if (overlap == Schedule.Overlap.SKIP
          && stored.lastRequestId != null
          && !turn.step(HAS_OUTCOME, stored.lastRequestId, last -> hasOutcome.test(target, last))) {
        return stored.skipping(1);
      }
      turn.start(
          handles.of(
              overlap == Schedule.Overlap.ALLOW
                  ? new SessionId(target.agent(), target.name() + "@" + time)
                  : target,
              JsonNode.class,
              JsonNode.class),
          requestId,
          set.request);
    } catch (CallFailedException unreachable) {
      // A failed turn would end the schedule. The timeline has the cause.
      return stored.skipping(1);
    }
    return new Stored(set, stored.next, time, requestId, stored.fired + 1, stored.skipped);
  }
}
