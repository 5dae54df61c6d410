package dev.holdfast.session.internal.fold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.state.Keys;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Applies one record to a state. */
public final class Fold {
  private final Edits edits;
  private final Messages messages;
  private long turns;
  private @Nullable OpenTurn open;

  private Fold(SessionState before, Consumer<String> touched) {
    this.edits = new Edits(before, touched);
    this.messages = new Messages(edits);
    this.turns = before.turns();
    this.open = before.open();
  }

  public static SessionState apply(SessionState before, List<Entry> record) {
    return apply(before, record, key -> {});
  }

  /**
   * The state after {@code record}.
   *
   * @param touched hears the key of each chunk that changes
   * @throws BitFlipException if the fold does not give the digest that a turn recorded
   */
  public static SessionState apply(
      SessionState before, List<Entry> record, Consumer<String> touched) {
    Fold fold = new Fold(before, touched);
    record.forEach(fold::apply);
    return new SessionState(
        fold.edits.sequence(), fold.turns, fold.state().values(), fold.state().books(), fold.open);
  }

  private void apply(Entry entry) {
    if (entry instanceof Entry.Action action) {
      edits.count(Keys.action(action.id()), edits.sequence());
    }
    if (entry instanceof Entry.TurnStarted started) {
      messages.started(started);
      open = OpenTurn.of(started, started.owner(), 0);
    } else if (entry instanceof Entry.Queued queued) {
      ChunkQueue.REQUESTS.add(edits, queued);
    } else if (entry instanceof Entry.Withdrawn withdrawn) {
      messages.withdrawn(withdrawn);
    } else if (entry instanceof Entry.Delivered delivered) {
      delivered.mail().forEach(number -> ChunkQueue.MAIL.removeAt(edits, number));
    } else if (entry instanceof Entry.Resumed resumed) {
      reopen(resumed);
    } else if (entry instanceof Entry.Lost lost) {
      edits.set(Keys.LOST_TURNS, lost.lostTurns().read());
      Optional.ofNullable(open).ifPresent(messages::askChildrenAgain);
    } else if (entry instanceof Entry.Used used) {
      edits.set(Keys.TOKENS, RecordCodec.write(state().tokens().plus(used.use())).read());
    } else if (entry instanceof Entry.Filed filed) {
      file(filed);
    } else if (entry instanceof Entry.Signalled signalled) {
      long index = state().count(Keys.signalsReceived(signalled.name()));
      edits.set(Keys.signal(signalled.name(), index), signalled.value().read());
      edits.count(Keys.signalsReceived(signalled.name()), index + 1);
    } else if (entry instanceof Entry.Forked forked) {
      turns = forked.turn();
      change(forked.changes(), forked.digest());
      edits.count(Keys.turn(turns), edits.sequence());
    } else if (!(entry instanceof Entry.Noted)) {
      open = inTurn(requireNonNull(open, "no turn is open"), entry);
    }
  }

  private void file(Entry.Filed filed) {
    filed.chunks().forEach(chunk -> edits.set(chunk.key(), null));
    long filings = Filing.count(state());
    edits.set(Keys.filing(filings), Filing.indexOf(filed, edits.sequence()));
    edits.count(Keys.FILINGS, filings + 1);
  }

  private void reopen(Entry.Resumed resumed) {
    change(resumed.changes(), resumed.digest());
    edits.set(Keys.turn(turns), null);
    edits.set(Keys.request(resumed.started().requestId()), null);
    turns--;
    OpenTurn turn = OpenTurn.of(resumed.started(), null, resumed.earlierAttempts());
    for (Entry.Called called : resumed.calls()) {
      turn =
          turn.with(
              RecordedCall.of(turn.calls().size(), called)
                  .resolvedBy(resumed.resolvedBy().get(called.position())));
    }
    open = turn;
  }

  private @Nullable OpenTurn inTurn(OpenTurn turn, Entry entry) {
    if (entry instanceof Entry.Called called) {
      return call(turn, called);
    } else if (entry instanceof Entry.Completed completed) {
      return complete(turn, turn.call(completed.position()), completed.result());
    } else if (entry instanceof Entry.Retrying retrying) {
      RecordedCall call = turn.call(retrying.position()).after(retrying);
      return retrying.doubt() == null ? turn.advancedBy(call) : turn.with(call);
    } else if (entry instanceof Entry.Resent resent) {
      return turn.with(turn.call(resent.position()).after(resent));
    } else if (entry instanceof Entry.Parked parked) {
      return turn.with(turn.call(parked.position()).after(parked));
    } else if (entry instanceof Entry.Resolved resolved) {
      return turn.with(turn.call(resolved.position()).after(resolved));
    } else if (entry instanceof Entry.SetAside aside) {
      return turn.with(turn.call(aside.position()).withResult(null));
    } else if (entry instanceof Entry.Kept kept) {
      return turn.after(kept);
    } else if (entry instanceof Entry.Claimed claimed) {
      return turn.withRuns(turn.runs().claimed(claimed.owner()));
    } else if (entry instanceof Entry.Released released) {
      return turn.withRuns(turn.runs().after(released));
    } else if (entry instanceof Entry.Unpaused) {
      return turn.withRuns(turn.runs().unpaused());
    } else if (entry instanceof Entry.Cancelled cancelled) {
      messages.cancelled(turn, turn.after(cancelled));
      return turn.after(cancelled);
    } else if (entry instanceof Entry.Suspended suspended) {
      return turn.after(suspended);
    }
    Entry.TurnEnded ended = (Entry.TurnEnded) entry;
    change(ended.changes(), ended.digest());
    turns = turn.number();
    edits.count(Keys.turn(turns), edits.sequence());
    messages.ended(turn, ended);
    return null;
  }

  private OpenTurn call(OpenTurn turn, Entry.Called called) {
    if (called.key() != null && called.attempt() == null) {
      edits.count(Keys.taken(called.key().asText()), edits.sequence());
    }
    if (called.kind() == Entry.Kind.RETURN) {
      long index = state().count(Keys.signalsTaken(called.name())) - 1;
      Result taken = requireNonNull(turn.call(called.input().asText()).result());
      edits.set(Keys.signal(called.name(), index), requireNonNull(taken.value()).read());
      edits.count(Keys.signalsTaken(called.name()), index);
    }
    messages.called(turn, called);
    return turn.advancedBy(RecordedCall.of(turn.calls().size(), called));
  }

  private OpenTurn complete(OpenTurn turn, RecordedCall call, Result result) {
    Entry.Called called = call.called();
    // Settled here, since a replay cannot tell whether the cancel came before the result.
    boolean cancelled =
        called.kind() == Entry.Kind.CHILD
            && result.hasFailed()
            && turn.isCancelled(called.position())
            && result.readFailure().type().equals(SessionException.TurnFailed.CANCELLED);
    OpenTurn after = turn.advancedBy(call.withResult(cancelled ? Result.NONE : result));
    if (called.kind() == Entry.Kind.SIGNAL && result.value() != null) {
      long index = state().count(Keys.signalsTaken(called.name()));
      edits.set(Keys.signal(called.name(), index), null);
      edits.count(Keys.signalsTaken(called.name()), index + 1);
    } else if (called.kind() == Entry.Kind.PARALLEL) {
      messages.cancelled(turn, after);
      return after.withoutCancelledWaits();
    }
    messages.completed(called, result);
    return after;
  }

  private void change(List<Change> changes, String digest) {
    for (Change change : changes) {
      Json value = open == null ? change.value() : open.valueOf(change);
      edits.set(change.key(), value == null ? null : value.read());
    }
    String folded = state().values().digest();
    if (!folded.equals(digest)) {
      throw state()
          .values()
          .mismatch(Hash.of(digest.getBytes(UTF_8)), Hash.of(folded.getBytes(UTF_8)));
    }
  }

  private SessionState state() {
    return edits.state();
  }
}
