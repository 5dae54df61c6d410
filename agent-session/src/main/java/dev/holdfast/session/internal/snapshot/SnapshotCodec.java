package dev.holdfast.session.internal.snapshot;

import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.LastArray;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.record.Compression;
import dev.holdfast.session.internal.state.Chunks;
import java.util.ArrayList;
import java.util.List;

/** A snapshot is a {@link Delta} as JSON, deflated. A base is the delta from nothing. */
public final class SnapshotCodec {
  private static final int PIECE_BYTES = 1 << 20;

  private SnapshotCodec() {}

  public static byte[] encode(Stored snapshot) {
    Delta delta = snapshot instanceof Checkpoint base ? whole(base.state()) : (Delta) snapshot;
    return Compression.deflate(Mappers.write(Mappers.OWN.writer(), delta));
  }

  /** A {@link Checkpoint} for a base, otherwise a {@link Delta}. */
  public static Stored decode(byte[] bytes) {
    Delta delta = read(Compression.open(bytes));
    return delta.parentSequence() > 0 ? delta : Checkpoints.base(delta.applyTo(SessionState.EMPTY));
  }

  /** In pieces, because parsing takes several times the room of its input. */
  private static Delta read(byte[] json) {
    List<Delta> pieces = new ArrayList<>();
    LastArray.split(
        json,
        PIECE_BYTES,
        piece -> pieces.add(Mappers.read(Mappers.OWN.readerFor(Delta.class), piece)));
    Delta first = pieces.getFirst();
    return new Delta(
        first.parentSequence(),
        first.sequence(),
        first.turns(),
        first.digests(),
        pieces.stream().flatMap(piece -> piece.changes().stream()).toList());
  }

  private static Delta whole(SessionState state) {
    List<Change> changes = new ArrayList<>();
    for (Chunks chunks : List.of(state.values(), state.books())) {
      chunks.verify();
      chunks.forEach((key, value) -> changes.add(Change.of(key, value)));
    }
    return new Delta(0, state.sequence(), state.turns(), Delta.digestsOf(state), changes);
  }
}
