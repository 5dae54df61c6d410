package dev.holdfast.session.internal.effect;

import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.state.Keys;
import java.util.ArrayList;
import java.util.List;

/** Puts in doubt whatever a session may have done in records that were given up. */
public final class Losses {
  private Losses() {}

  /**
   * Each lost record may have been a whole turn, or have reopened the last. Nothing if none was
   * lost.
   */
  public static List<Entry> plan(SessionId id, SessionState state, long records) {
    if (records == 0) {
      return List.of();
    }
    List<Forks.LostTurns> turns =
        new ArrayList<>(Forks.read(state.chunk(Keys.LOST_TURNS), Forks.LOST));
    turns.add(new Forks.LostTurns(id.toString(), state.turns(), state.turns() + records));
    List<Entry> entries =
        new ArrayList<>(
            List.of(new Entry.Lost(records, Json.own(Mappers.write(Mappers.OWN.writer(), turns)))));
    OpenTurn open = state.open();
    if (open != null) {
      open.inOrder().stream()
          .filter(call ->
              call.called().kind() == Entry.Kind.EFFECT && call.result() == null && !call.parked())
          .forEach(call ->
              entries.add(
                  new Entry.Parked(
                      call.called().position(),
                      "the records that followed its intent were given up",
                      null)));
    }
    return List.copyOf(entries);
  }
}
