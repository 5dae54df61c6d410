package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.guard.seal.FieldReader;
import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.SnapshotInfo;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code snapshot}. Its seal names the event that it reflects, or the origin if there is
 * none.
 *
 * @param parent the snapshot that a delta builds on; null for a base
 */
@SuppressWarnings("ArrayRecordComponent") // Rows are passed along and never compared or changed.
public record SnapshotRow(
    String streamId,
    long sequence,
    long timestamp,
    @Nullable Long parent,
    Payload state,
    Payload metadata,
    byte @Nullable [] seal)
    implements SealedRow {

  private static final List<String> FIELD_NAMES =
      List.of(
          "kind",
          "persistence_id",
          "sequence_number",
          "created",
          "parent_sequence_number",
          "snapshot_ser_id",
          "snapshot_ser_manifest",
          "snapshot_payload",
          "meta_ser_id",
          "meta_ser_manifest",
          "meta_payload");

  @Override
  public FieldWriter fields() {
    FieldWriter fields =
        new FieldWriter(256 + state.size() + metadata.size())
            .text("snapshot")
            .text(streamId)
            .number(sequence)
            .number(timestamp)
            .optionalNumber(parent);
    return metadata.writeTo(state.writeTo(fields));
  }

  @Override
  public List<String> fieldNames() {
    return FIELD_NAMES;
  }

  @Override
  public SnapshotRow restoredFrom(Sealed original) {
    FieldReader fields = original.fields();
    fields.text();
    return new SnapshotRow(
        fields.text(),
        fields.number(),
        fields.number(),
        fields.optionalNumber(),
        Payload.read(fields),
        Payload.read(fields),
        original.seal());
  }

  public SnapshotRow sealedAt(Link event, Sealer sealer) {
    return new SnapshotRow(
        streamId, sequence, timestamp, parent, state, metadata, sealer.sealFor(event, fields()));
  }

  public SnapshotInfo info() {
    return new SnapshotInfo(sequence, parent, Instant.ofEpochMilli(timestamp), state.size());
  }

  public boolean isTied() {
    return !previous().equals(Link.ORIGIN);
  }
}
