package dev.holdfast.session.simulation;

import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.internal.lane.MemoryDatabase;
import dev.holdfast.persistence.internal.ledger.GroupAppend;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Goes away, loses the answers to commits, and lets such a commit land late. */
final class FaultyDatabase extends MemoryDatabase {
  private final World world;
  private final Map<String, SessionState> states = new HashMap<>();
  private long awayUntil;

  FaultyDatabase(World world) {
    this.world = world;
  }

  void goAway(long nanos) {
    awayUntil = Math.max(awayUntil, world.time.now() + nanos);
  }

  boolean isAway() {
    return world.time.now() < awayUntil;
  }

  SessionState state(SessionId id) {
    return states.getOrDefault(id.streamId(), SessionState.EMPTY);
  }

  boolean isAtRest() {
    return states.values().stream()
        .allMatch(state -> state.open() == null && state.streamStatus().wakeAt() == null);
  }

  @Override
  public Function<String, Head> heads(List<String> streamIds) {
    refuseIfAway();
    return super.heads(streamIds);
  }

  @Override
  public Set<String> commit(List<GroupAppend.Append> appends) {
    refuseIfAway();
    if (!world.chance(5)) {
      return super.commit(appends);
    }
    switch (world.random.nextInt(3)) {
      case 0 -> world.note("commit lost", appends.size());
      case 1 -> world.note("answer lost", super.commit(appends));
      default ->
          world.time.after(
              world.random.nextLong(300 * World.MILLI),
              () -> world.note("late commit", super.commit(appends)));
    }
    throw new StoreUnavailableException("The connection broke");
  }

  @Override
  protected boolean accepts(GroupAppend.Append append) {
    boolean accepted = super.accepts(append) || world.planted == PlantedFault.NO_FENCING;
    if (!accepted) {
      world.note("fenced", append.next().streamId());
    }
    return accepted;
  }

  @Override
  protected void store(GroupAppend.Append append) {
    SessionId id = SessionId.ofStream(append.next().streamId()).orElseThrow();
    SessionState before = state(id);
    if (world.promises.check(
        append.next().sequence() == before.sequence() + 1, "A record does not follow the last")) {
      super.store(append);
      List<Entry> record = RecordCodec.decode(append.events().get(0).event().bytes());
      record.forEach(entry -> world.note(entry.getClass().getSimpleName(), id));
      states.put(id.streamId(), Fold.apply(before, record));
      world.promises.stored(id, before, record);
    }
  }

  private void refuseIfAway() {
    if (isAway()) {
      throw new StoreUnavailableException("The database is away");
    }
  }
}
