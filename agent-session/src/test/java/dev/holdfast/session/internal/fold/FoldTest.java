package dev.holdfast.session.internal.fold;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.session.internal.effect.EffectKeys;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.snapshot.Checkpoint;
import dev.holdfast.session.internal.snapshot.Checkpoints;
import dev.holdfast.session.internal.snapshot.Delta;
import dev.holdfast.session.internal.snapshot.SnapshotCodec;
import dev.holdfast.session.internal.snapshot.Stored;
import dev.holdfast.session.internal.state.Keys;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Needs no actor system and no database. */
class FoldTest {
  private static final ValueCodec VALUES = new ValueCodec(List.of(), 1 << 20);

  private static List<Entry> turn(SessionState before, String key, Object value) {
    Json json = VALUES.encode("", value);
    return List.of(
        new Entry.TurnStarted(before.turns() + 1, "r" + before.turns(), json, 0, null, null, null),
        new Entry.TurnEnded(
            Result.of(json),
            List.of(new Change(Keys.VALUE + key, json, null)),
            before.values().with(Keys.VALUE + key, json.read()).digest(),
            null));
  }

  private static SessionState after(SessionState before, String key, Object value) {
    return Fold.apply(before, RecordCodec.decode(RecordCodec.encode(turn(before, key, value))));
  }

  @Test
  void theDigestDependsOnTheStateAlone() {
    SessionState one = after(after(SessionState.EMPTY, "a", 1), "b", 2);
    SessionState other = after(after(after(SessionState.EMPTY, "b", 2), "a", 9), "a", 1);
    assertThat(other.values().digest()).isEqualTo(one.values().digest());
    assertThat(after(one, "a", 2).values().digest()).isNotEqualTo(one.values().digest());
  }

  @Test
  void aFoldThatMissesTheRecordedDigestIsRefused() {
    List<Entry> record = turn(SessionState.EMPTY, "a", 1);
    assertThatThrownBy(() -> Fold.apply(after(SessionState.EMPTY, "b", 2), record))
        .isInstanceOf(BitFlipException.class);
  }

  @Test
  void basesAndDeltasGiveTheFoldBitForBitAndStayLinear() {
    Checkpoints checkpoints = new Checkpoints(1);
    SessionState state = SessionState.EMPTY;
    Checkpoint loaded = null;
    int bases = 0;
    for (int i = 0; i < 40; i++) {
      state = Fold.apply(state, turn(state, "key" + i, "v".repeat(2000)), checkpoints::touch);
      Stored stored =
          SnapshotCodec.decode(SnapshotCodec.encode(checkpoints.due(state).orElseThrow()));
      bases += stored instanceof Checkpoint ? 1 : 0;
      loaded = stored instanceof Delta delta ? delta.applyTo(loaded) : (Checkpoint) stored;
    }
    assertThat(loaded.state().contentHash()).isEqualTo(state.contentHash());
    assertThat(bases).isBetween(3, 7);
  }

  @Test
  void aDeltaOnTheWrongParentIsRefused() {
    SessionState first = after(SessionState.EMPTY, "a", 1);
    Delta delta = Delta.of(1, after(first, "b", 2), List.of(Keys.VALUE + "b"));
    assertThatThrownBy(() -> delta.applyTo(Checkpoints.base(SessionState.EMPTY)))
        .isInstanceOf(IllegalStateException.class);
  }

  @Test
  void everyPartOfAnEffectsIdentityChangesItsKey() {
    Json one = Json.ofText("1");
    assertThat(
            List.of(
                EffectKeys.of("s", "a/x", 1, "1", "pay", one),
                EffectKeys.of("t", "a/x", 1, "1", "pay", one),
                EffectKeys.of("s", "a/y", 1, "1", "pay", one),
                EffectKeys.of("s", "a/x", 2, "1", "pay", one),
                EffectKeys.of("s", "a/x", 1, "2", "pay", one),
                EffectKeys.of("s", "a/x", 1, "1", "mail", one),
                EffectKeys.of("s", "a/x", 1, "1", "pay", Json.ofText("2")),
                EffectKeys.of("s", "a/x", 1, "1p", "ay", one)))
        .doesNotHaveDuplicates();
  }

  @Test
  void theRecordFormatIsPinned() {
    String stored =
        """
        [{"type":"turn","turn":1,"requestId":"r","request":null,"at":5},\
        {"type":"call","position":"1","kind":"EFFECT","name":"pay","input":{"b":[1.50, 2]},"key":"k","attempt":7},\
        {"type":"doubt","position":"1","cause":"c"},{"type":"suspend","awaiting":["1"],"sawCancel":false},\
        {"type":"resolve","id":"i","position":"1","operator":"o"},{"type":"resend","position":"1","attempt":8},\
        {"type":"result","position":"1","result":{"value":12}},{"type":"signal","id":"j","name":"n","value":true},\
        {"type":"cancel","id":"k","operator":"o","reason":""},{"type":"note","id":"l","operator":"o","action":"repair"},\
        {"type":"end","result":{"failure":{"type":"t","message":"m"}},"changes":[{"key":"v:a","sameAs":"1"},{"key":"v:b"}],"digest":"DIGEST"}]\
        """
            .replace("DIGEST", Hash.of(Hash.of("\0\3v:a12".getBytes(UTF_8)).bytes()).toString());
    List<Entry> entries = RecordCodec.decode(stored.getBytes(UTF_8));
    assertThat(new String(RecordCodec.encode(entries), UTF_8)).isEqualTo(stored);
    assertThat(Fold.apply(SessionState.EMPTY, entries).chunk("v:a"))
        .asString(UTF_8)
        .isEqualTo("12");
  }
}
