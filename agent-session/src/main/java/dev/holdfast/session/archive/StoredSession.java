package dev.holdfast.session.archive;

import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.internal.fold.Filing;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.snapshot.Loader;
import dev.holdfast.session.internal.state.Keys;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Refusals;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A session as the store has it. Its state is loaded once, by the first question that needs it, so
 * later questions get answers of that same moment. For one thread. Calls block.
 */
public final class StoredSession {
  private static final int MAX_DESCENDANTS = 10_000;

  private final Archive archive;
  private final SessionReader reader;
  private Loader.@Nullable Loaded loaded;
  private @Nullable StateAt latest;

  StoredSession(Archive archive, SessionReader reader) {
    this.archive = archive;
    this.reader = reader;
  }

  public SessionSummary summary() {
    return reader.summary();
  }

  /** The session after its last record. */
  public StateAt latest() {
    if (latest == null) {
      latest = reader.describe(loaded());
    }
    return latest;
  }

  public WaitingFor waitingFor() {
    if (summary().status() == SessionStatus.IDLE) {
      return WaitingFor.NOTHING;
    }
    SessionState state = state();
    PendingCalls pending = new PendingCalls(reader.values());
    return new WaitingFor(
        summary().status() == SessionStatus.DIVERGED ? summary().status() : state.status(),
        state.open() == null ? null : state.open().started().requestId(),
        pending.of(state),
        pending.queued(state),
        haltedBelow());
  }

  /**
   * Read from the children themselves, since one that is quarantined could tell its parent nothing.
   */
  private List<SessionSummary> haltedBelow() {
    List<SessionSummary> halted = new ArrayList<>();
    Set<SessionId> seen = new HashSet<>();
    Queue<SessionId> unvisited = new ArrayDeque<>(children());
    while (!unvisited.isEmpty() && seen.size() < MAX_DESCENDANTS) {
      Optional.of(unvisited.remove())
          .filter(seen::add)
          .flatMap(archive::find)
          .ifPresent(child -> {
            if (child.status() == SessionStatus.WAITING) {
              unvisited.addAll(archive.session(child).children());
            } else if (child.status() != SessionStatus.IDLE
                && child.status() != SessionStatus.RUNNING) {
              halted.add(child);
            }
          });
    }
    return halted;
  }

  private List<SessionId> children() {
    OpenTurn open = state().open();
    return open == null
        ? List.of()
        : open.children().stream().map(call -> SessionId.parse(call.called().name())).toList();
  }

  boolean hasOutcome(String requestId) {
    return summary().status() == SessionStatus.ERASED || chunk(Keys.request(requestId)).isPresent();
  }

  /** Its effects in doubt, and its requests for approval. */
  public List<HaltedCall> haltedCalls() {
    HaltedCalls calls = new HaltedCalls(summary().id(), state(), reader.values());
    reader.events(endOfTurn(state().turns()).orElse(0L) + 1, state().sequence(), calls);
    return calls.list();
  }

  /** Who cancelled the unfinished turn, if anyone has. */
  public Optional<String> cancelledBy() {
    return Optional.ofNullable(state().open())
        .map(OpenTurn::cancelled)
        .map(Entry.Cancelled::operator);
  }

  /**
   * The record that ended turn {@code turn}. Empty if that is unfinished, or a fork's parent has
   * it.
   */
  public Optional<Long> endOfTurn(long turn) {
    return chunk(Keys.turn(turn))
        .map(Filing::recordIn)
        .or(() -> turn == 0 ? Optional.of(0L) : Optional.empty());
  }

  /** Why the last finished turn failed. Empty if it did not. */
  public Optional<SessionException.TurnFailed> lastFailure() {
    return endOfTurn(state().turns())
        .filter(end -> end > 0)
        .map(end -> reader.record(end).getLast())
        .flatMap(last ->
            last instanceof Entry.TurnEnded ended
                    && Refusals.outcome(ended) instanceof Answer.Refusal refusal
                ? Optional.of((SessionException.TurnFailed) refusal.toException())
                : Optional.empty());
  }

  private Optional<byte[]> chunk(String key) {
    return Filing.find(state(), key, reader::record);
  }

  private SessionState state() {
    return loaded().state();
  }

  private Loader.Loaded loaded() {
    if (loaded == null) {
      loaded = reader.load(Long.MAX_VALUE);
    }
    return loaded;
  }
}
