package dev.holdfast.session.internal.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.holdfast.session.Divergence;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.wire.Refusals;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the log and the event stream of a session's failures and halts. The log gets no values of
 * users.
 */
final class Alerts {
  private static final Logger LOG = LoggerFactory.getLogger("dev.holdfast.session");

  private final Host host;
  private final SessionId id;

  Alerts(Host host, SessionId id) {
    this.host = host;
    this.id = id;
  }

  /**
   * For a record of the turn that was {@code before}. Each is committed once, so each is told once.
   */
  void committed(OpenTurn before, List<Entry> entries, SessionState after) {
    for (Entry entry : entries) {
      endedWait(entry, requireNonNullElse(after.open(), before))
          .ifPresent(wait -> host.contexts().apply(id).waited(id, before.number(), wait));
      if (entry instanceof Entry.TurnEnded ended) {
        ended(before, ended);
      } else if (entry instanceof Entry.Used used) {
        host.events().accept(new SessionEvent.ModelUsed(id, used.use()));
      } else if (after.open() != null) {
        halted(entry, after.open(), after);
      }
    }
  }

  /** Whether a record that a run has written may need an alert. */
  static boolean concern(List<Entry> entries, OpenTurn turn) {
    for (Entry entry : entries) {
      if (entry instanceof Entry.Parked
          || entry instanceof Entry.SetAside
          || entry instanceof Entry.Used
          || endedWait(entry, turn).isPresent()) {
        return true;
      }
    }
    return false;
  }

  /** The wait that {@code entry} ends, if that is traced. */
  private static Optional<Entry.Called> endedWait(Entry entry, OpenTurn turn) {
    RecordedCall call =
        switch (entry) {
          case Entry.Completed completed -> turn.calls().get(completed.position());
          case Entry.Resolved resolved -> turn.calls().get(resolved.position());
          default -> null;
        };
    return call == null || call.called().context() == null
        ? Optional.empty()
        : Optional.of(call.called());
  }

  void diverged(Divergence divergence) {
    // Its problem can name the keys of a map.
    warn(
        "Turn "
            + divergence.turn()
            + " of session "
            + id
            + " diverges at "
            + divergence.position()
            + ". Operations.divergence and the console say how. Deploy code that matches the record, or cancel the turn.",
        null);
    host.events().accept(new SessionEvent.NeedsAttention(id, SessionStatus.DIVERGED));
  }

  private void halted(Entry entry, OpenTurn turn, SessionState after) {
    if (entry instanceof Entry.Parked parked) {
      RecordedCall call = requireNonNull(turn.calls().get(parked.position()));
      warn(
          Refusals.inDoubt(id, turn, call)
              + ". Ask its receiver what became of it, then resolve it.",
          call.tries().failure());
    } else if (entry instanceof Entry.SetAside aside) {
      String name = requireNonNull(turn.calls().get(aside.position())).called().name();
      warn(
          "A signal "
              + name
              + " of session "
              + id
              + " was set aside. Its timeline says why. Send one that fits.",
          null);
    } else if (entry instanceof Entry.Released
        && turn.runs().isStuck()
        && turn.cancelled() == null) {
      warn(Refusals.whyStuck(id, turn), turn.runs().cause());
      host.events().accept(new SessionEvent.NeedsAttention(id, SessionStatus.STUCK));
    } else if (entry instanceof Entry.Suspended) {
      SessionStatus status = after.status();
      if (status == SessionStatus.IN_DOUBT || status == SessionStatus.AWAITING_APPROVAL) {
        host.events().accept(new SessionEvent.NeedsAttention(id, status));
      }
    }
  }

  private void ended(OpenTurn turn, Entry.TurnEnded ended) {
    boolean failed = ended.result().hasFailed();
    int effects =
        (int)
            turn.calls().values().stream()
                .filter(call -> call.called().kind() == Entry.Kind.EFFECT)
                .count();
    host.events()
        .accept(new SessionEvent.TurnEnded(id, turn.number(), failed, effects, ended.digest()));
    if (failed) {
      boolean cancelled = turn.cancelled() != null;

      List<String> notUndone = ended.notUndone();
      warn(
          "Turn "
              + turn.number()
              + " of session "
              + id
              + (cancelled
                  ? " was cancelled"
                  : " failed with " + ended.result().readFailure().type())
              + (notUndone == null
                  ? ""
                  : ". Nothing undid its effects " + String.join(", ", notUndone))
              + (cancelled || turn.hasCompensation()
                  ? ". See its timeline for anything to undo by hand."
                  : ". Its timeline has the message. Once the cause is mended, resume it."),
          cancelled ? null : ended.result().failure());
    }
  }

  private static void warn(String text, @Nullable Json cause) {
    LOG.warn(
        printable(text),
        cause == null ? null : RecordCodec.readFailure(cause).withoutMessages().toThrowable());
  }

  static String printable(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
  }
}
