package dev.holdfast.persistence.internal.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.guard.seal.FieldReader;
import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.StreamStatus;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code holdfast_head}: where a stream ends. Its seal names the stream's last event.
 *
 * @param deletedHash the hash of the last deleted event, which the first remaining one follows. A
 *     tombstone has no events, and keeps here the name of whoever erased them
 * @param sealedFrom the first event that was sealed as it was written; earlier ones were adopted
 * @param needsSnapshot a snapshot stands in for the deleted events, so recovery must find one
 * @param erased this head is a tombstone
 */
@SuppressWarnings("ArrayRecordComponent") // Rows are passed along and never compared or changed.
public record Head(
    String streamId,
    long sequence,
    long timestamp,
    @Nullable String status,
    @Nullable Long wakeAt,
    long deletedTo,
    byte @Nullable [] deletedHash,
    long sealedFrom,
    boolean needsSnapshot,
    boolean erased,
    byte @Nullable [] seal)
    implements SealedRow {

  private static final List<String> FIELD_NAMES =
      List.of(
          "kind",
          "persistence_id",
          "sequence_number",
          "updated_at",
          "status",
          "wake_at",
          "deleted_to",
          "deleted_hash",
          "sealed_from",
          "needs_snapshot",
          "erased");

  /** The head of a stream that has never been written. It is not stored, and has no seal. */
  public static Head unborn(String streamId) {
    return new Head(streamId, 0, 0, null, null, 0, null, 1, false, false, null);
  }

  @Override
  public FieldWriter fields() {
    return new FieldWriter(160)
        .text("head")
        .text(streamId)
        .number(sequence)
        .number(timestamp)
        .text(status)
        .optionalNumber(wakeAt)
        .number(deletedTo)
        .bytes(deletedHash)
        .number(sealedFrom)
        .flag(needsSnapshot)
        .flag(erased);
  }

  @Override
  public List<String> fieldNames() {
    return FIELD_NAMES;
  }

  @Override
  public Head restoredFrom(Sealed original) {
    FieldReader fields = original.fields();
    fields.text();
    return new Head(
        fields.text(),
        fields.number(),
        fields.number(),
        fields.optionalText(),
        fields.optionalNumber(),
        fields.number(),
        fields.optionalBytes(),
        fields.number(),
        fields.flag(),
        fields.flag(),
        original.seal());
  }

  /** The stream's last event. */
  public Link last() {
    return previous();
  }

  /** What the stream's first remaining event follows. */
  public Link deleted() {
    return deletedHash == null || erased
        ? Link.ORIGIN
        : new Link(deletedTo, Hash.read(deletedHash, 0));
  }

  public @Nullable String erasedBy() {
    return erased && deletedHash != null ? new String(deletedHash, UTF_8) : null;
  }

  public StreamStatus streamStatus() {
    return new StreamStatus(status, wakeAt == null ? null : Instant.ofEpochMilli(wakeAt));
  }

  public Head endingAt(Link last, long now, StreamStatus next, Sealer sealer) {
    Long wake = next.wakeAt() == null ? null : next.wakeAt().toEpochMilli();
    return new Head(
            streamId,
            last.sequence(),
            now,
            next.label(),
            wake,
            deletedTo,
            deletedHash,
            sealedFrom,
            needsSnapshot,
            erased,
            null)
        .sealedAt(last, sealer);
  }

  public Head deletedUpTo(Link event, boolean covered, Sealer sealer) {
    byte[] hash = event.equals(Link.ORIGIN) ? null : event.hash().bytes();
    return new Head(
            streamId,
            sequence,
            timestamp,
            status,
            wakeAt,
            event.sequence(),
            hash,
            sealedFrom,
            covered,
            erased,
            null)
        .sealedAt(last(), sealer);
  }

  public Head adoptedUpTo(Link last, long now, Sealer sealer) {
    return new Head(
            streamId,
            last.sequence(),
            now,
            null,
            null,
            deletedTo,
            deletedHash,
            last.sequence() + 1,
            needsSnapshot,
            false,
            null)
        .sealedAt(last, sealer);
  }

  /** Keeps nothing of the content: even a hash would let someone confirm a guess at it. */
  public static Head tombstone(
      String streamId, long now, @Nullable String operator, Sealer sealer) {
    byte[] name = operator == null ? null : operator.getBytes(UTF_8);
    return new Head(streamId, 0, now, null, null, 0, name, 1, false, true, null)
        .sealedAt(Link.ORIGIN, sealer);
  }

  public Head withKey(String newStreamId) {
    return new Head(
        newStreamId,
        sequence,
        timestamp,
        status,
        wakeAt,
        deletedTo,
        deletedHash,
        sealedFrom,
        needsSnapshot,
        erased,
        seal);
  }

  private Head sealedAt(Link last, Sealer sealer) {
    return new Head(
        streamId,
        sequence,
        timestamp,
        status,
        wakeAt,
        deletedTo,
        deletedHash,
        sealedFrom,
        needsSnapshot,
        erased,
        sealer.sealFor(last, fields()));
  }
}
