package dev.holdfast.session.internal.effect;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.holdfast.guard.gate.RegionClass;
import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoredEvent;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.state.Keys;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a fork starts with, and which of its effects its damaged parent may already have made. */
public final class Forks {
  static final TypeReference<List<LostTurns>> LOST = new TypeReference<>() {};
  static final TypeReference<List<String>> KEYS = new TypeReference<>() {};

  /** Turns of {@code session} whose records are missing in part or whole. */
  record LostTurns(String session, long first, long last) {}

  private final SessionId parent;
  private final long turn;
  private final List<Entry.Called> laterEffects = new ArrayList<>();
  private final List<LostTurns> lost = new ArrayList<>();
  private SessionState state = SessionState.EMPTY;
  private boolean reached;
  private boolean broken;
  private long lastSequence;
  private long lastTurn;
  private boolean midTurn;
  private boolean resumable;

  private Forks(SessionId parent, long turn) {
    this.parent = parent;
    this.turn = turn;
    this.reached = turn == 0;
  }

  public static Entry.Forked plan(
      Store store, SessionId parent, long turn, String actionId, String operator) {
    StreamInfo stream =
        store.stream(parent.streamId())
            .orElseThrow(() -> new SessionException.NotFound("There is no session " + parent));
    if (stream.erased()) {
      throw new SessionException.Erased("Session " + parent + " was erased");
    }
    List<Receipt> damage =
        store.verify(parent.streamId()).stream()
            .filter(receipt -> receipt.region().regionClass() == RegionClass.CRITICAL)
            .toList();
    Forks fork = new Forks(parent, turn);
    long firstForeign =
        damage.stream()
            .filter(receipt -> receipt.kind() == DamageKind.BROKEN_CHAIN)
            .mapToLong(receipt -> receipt.region().first())
            .min()
            .orElse(Long.MAX_VALUE);
    SessionStore.of(store)
        .salvageEvents(
            parent.streamId(),
            (event, follows) -> fork.accept(event, follows && event.sequence() < firstForeign));
    if (!fork.reached) {
      throw new SessionException.Refused(
          "Session "
              + parent
              + " has no intact turn "
              + turn
              + "; its last is "
              + fork.state.turns());
    }
    // With no head to say how much is missing, the turn after the last known one is doubted.
    long end =
        damage.stream()
            .mapToLong(receipt ->
                receipt.region().last() == 0 ? fork.lastSequence + 1 : receipt.region().last())
            .max()
            .orElse(0);
    fork.lose(end - fork.lastSequence);
    return fork.entry(actionId, operator, !damage.isEmpty());
  }

  private void accept(StoredEvent event, boolean follows) {
    List<Entry> record = RecordCodec.decode(event.payload());
    broken |= !follows;
    if (reached) {
      lose(event.sequence() - lastSequence - 1);
    }
    // A turn that was resumed ends a second time.
    reached &=
        broken
            || !(record.get(0) instanceof Entry.Resumed resumed
                && resumed.started().turn() == turn);
    if (!reached && !broken) {
      state = Fold.apply(state, record);
    }
    for (Entry entry : record) {
      if (entry instanceof Entry.TurnStarted started) {
        lastTurn = started.turn();
        midTurn = true;
      } else if (entry instanceof Entry.Resumed resumed) {
        lastTurn = resumed.started().turn();
        midTurn = true;
      } else if (entry instanceof Entry.Forked forked) {
        lastTurn = forked.turn();
      } else if (entry instanceof Entry.TurnEnded ended) {
        midTurn = false;
        resumable = ended.result().hasFailed();
      } else if (reached && entry instanceof Entry.Called called && called.key() != null) {
        laterEffects.add(called);
      }
    }
    reached |= !broken && state.turns() == turn && state.open() == null;
    lastSequence = event.sequence();
  }

  /** A turn takes at least two records, which bounds how many the missing ones can have begun. */
  private void lose(long records) {
    if (records > 0) {
      lost.add(
          new LostTurns(
              parent.toString(),
              midTurn || resumable ? lastTurn : lastTurn + 1,
              lastTurn + (midTurn ? records : records + 1) / 2));
    }
  }

  private Entry.Forked entry(String actionId, String operator, boolean damaged) {
    if (damaged) {
      append(Keys.LOST_TURNS, LOST, lost);
      laterEffects.forEach(effect ->
          append(
              Keys.carried(EffectKeys.fingerprint(effect.name(), effect.input())),
              KEYS,
              List.of(requireNonNull(effect.key()).asText())));
    }
    List<Change> changes = new ArrayList<>();
    Stream.of(state.values(), state.books())
        .forEach(chunks ->
            chunks.forEach((key, value) -> {
              if (Keys.isInherited(key)) {
                changes.add(Change.of(key, value));
              }
            }));
    return new Entry.Forked(
        actionId, parent.toString(), turn, operator, changes, state.values().digest());
  }

  private <T> void append(String key, TypeReference<List<T>> type, List<T> more) {
    state =
        state.withChunk(
            key,
            Mappers.write(
                Mappers.OWN.writer(),
                Stream.concat(read(state.chunk(key), type).stream(), more.stream()).toList()));
  }

  static <T> List<T> read(byte @Nullable [] stored, TypeReference<List<T>> type) {
    return stored == null ? List.of() : Mappers.read(Mappers.OWN.readerFor(type), stored);
  }
}
