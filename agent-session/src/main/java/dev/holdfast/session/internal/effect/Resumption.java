package dev.holdfast.session.internal.effect;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.Store;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.GroupRule;
import dev.holdfast.session.internal.record.Positions;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.snapshot.Loader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What reopens a session's last turn after it failed, so that it goes on from its failed call. */
public final class Resumption {
  private Resumption() {}

  /** The entries for one record. {@code end} is the record in which the turn ended. */
  public static List<Entry> plan(
      Store store, SessionId id, long end, String actionId, String operator) {
    List<Entry> record = Loader.record(store, id.streamId(), end);
    if (!(record.getLast() instanceof Entry.TurnEnded ended && ended.result().hasFailed())) {
      throw new SessionException.Refused("The last turn of session " + id + " did not fail");
    }
    SessionState before =
        Fold.apply(
            Loader.fromSnapshot(store, id.streamId(), end - 1).state(),
            record.subList(0, record.size() - 1));
    OpenTurn turn = requireNonNull(before.open());
    List<RecordedCall> calls = turn.inOrder();
    Set<String> last = lastCalls(calls);
    if (turn.cancelled() != null || last.stream().anyMatch(Positions::isCompensation)) {
      throw new SessionException.Refused(
          "Turn "
              + turn.number()
              + " of session "
              + id
              + " cannot be resumed: "
              + (turn.cancelled() != null ? "it was cancelled" : "its compensations ran")
              + ". Send a new request.");
    }
    List<Entry.Called> standing = new ArrayList<>();
    Map<String, String> resolvedBy = new TreeMap<>();
    List<Entry> after = new ArrayList<>();
    if (!ended.changes().isEmpty()) {
      // By value, since a call that one refers to may be made again.
      after.add(
          new Entry.Kept(
              ended.changes().stream()
                  .map(change -> new Change(change.key(), turn.valueOf(change), null))
                  .toList()));
    }
    for (RecordedCall call : calls) {
      Result result = call.result();
      String position = call.called().position();
      if (result == null || (result.isNone() && call.called().kind() == Entry.Kind.CHILD)) {
        // Its branch was cancelled there.
        continue;
      }
      if (last.contains(position) && call.rule() == GroupRule.FAIL_FAST) {
        // The failure that decided it is tried again, so the other branches go on too.
        standing.add(call.called().with(Result.of(Json.ofNull())));
      } else if (!last.contains(position) || (!result.hasFailed() && result.unusable() == null)) {
        standing.add(call.called().with(result));
        Optional.ofNullable(call.resolvedBy()).ifPresent(name -> resolvedBy.put(position, name));
      } else if (call.called().kind() == Entry.Kind.EFFECT) {
        doubtAbout(turn, call, result)
            .ifPresent(doubt -> {
              standing.add(call.called().with(null));
              after.add(
                  new Entry.Parked(
                      position, doubt, result.hasFailed() ? result.failure() : result.unusable()));
            });
      }
    }
    Entry resumed =
        new Entry.Resumed(
            actionId,
            operator,
            turn.started(),
            standing,
            resolvedBy,
            ended.changes().stream()
                .map(change -> Change.of(change.key(), before.chunk(change.key())))
                .toList(),
            before.values().digest(),
            turn.earlierAttempts()
                + calls.stream().mapToInt(call -> call.tries().sent()).max().orElse(0));
    return Stream.concat(Stream.of(resumed), after.stream()).toList();
  }

  /** Empty for an effect that can simply be made again, which gives it the same key. */
  private static Optional<String> doubtAbout(OpenTurn turn, RecordedCall effect, Result result) {
    if (result.unusable() != null) {
      return Optional.of(
          "it was done, but its result could not be kept. Give its result, and do not send it again");
    }
    if (effect.called().attempt() == null) {
      return Optional.of("it has the key of the session that this one was forked from");
    }
    return turn.beganInR1() && effect.resolvedBy() == null
        ? Optional.of(
            "its failure is recorded in format r1, which also counts some lost answers as failures")
        : Optional.empty();
  }

  /** The turn's last call or, if that runs branches, the last of each. */
  private static Set<String> lastCalls(List<RecordedCall> calls) {
    Map<String, String> lastOfLine = new HashMap<>();
    for (RecordedCall call : calls) {
      if (call.called().kind() != Entry.Kind.VERSION) {
        lastOfLine.put(Positions.line(call.called().position()), call.called().position());
      }
    }
    return lastOfLine.values().stream()
        .filter(position ->
            Positions.withParents(position)
                .allMatch(each -> each.equals(lastOfLine.get(Positions.line(each)))))
        .collect(Collectors.toSet());
  }
}
