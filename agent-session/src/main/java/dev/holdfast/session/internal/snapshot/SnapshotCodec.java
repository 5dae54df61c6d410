package dev.holdfast.session.internal.snapshot;

import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.record.Change;
import dev.holdfast.session.internal.state.Chunks;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/** A snapshot is a {@link Delta} as JSON, deflated. A base is the delta from nothing. */
public final class SnapshotCodec {
  private SnapshotCodec() {}

  public static byte[] encode(Stored snapshot) {
    Delta delta = snapshot instanceof Checkpoint base ? whole(base.state()) : (Delta) snapshot;
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Deflater deflater = new Deflater(Deflater.BEST_SPEED);
    try (OutputStream out = new DeflaterOutputStream(bytes, deflater)) {
      out.write(Mappers.write(Mappers.OWN.writer(), delta));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      deflater.end();
    }
    return bytes.toByteArray();
  }

  /** A {@link Checkpoint} for a base, otherwise a {@link Delta}. */
  public static Stored decode(byte[] bytes) {
    try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(bytes))) {
      Delta delta = Mappers.read(Mappers.OWN.readerFor(Delta.class), in.readAllBytes());
      return delta.parentSequence() > 0
          ? delta
          : Checkpoints.base(delta.applyTo(SessionState.EMPTY));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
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
