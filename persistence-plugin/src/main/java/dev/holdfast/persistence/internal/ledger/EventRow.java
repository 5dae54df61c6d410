package dev.holdfast.persistence.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.seal.FieldReader;
import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code event_journal}.
 *
 * @param ordering its place in queries by tag; assigned by the database, and not sealed
 * @param tags sorted and joined by {@link #TAG_SEPARATOR}; null for none
 */
@SuppressWarnings("ArrayRecordComponent") // Rows are passed along and never compared or changed.
public record EventRow(
    long ordering,
    String streamId,
    long sequence,
    boolean deleted,
    String writer,
    long timestamp,
    @Nullable String adapterManifest,
    Payload event,
    Payload metadata,
    @Nullable String tags,
    byte @Nullable [] seal)
    implements SealedRow {

  public static final String TAG_SEPARATOR = "\u001f";

  private static final List<String> FIELD_NAMES =
      List.of(
          "kind",
          "persistence_id",
          "sequence_number",
          "deleted",
          "writer",
          "write_timestamp",
          "adapter_manifest",
          "event_ser_id",
          "event_ser_manifest",
          "event_payload",
          "meta_ser_id",
          "meta_ser_manifest",
          "meta_payload",
          "sealed_tags");

  public static @Nullable String joinTags(Collection<String> tags) {
    return tags.isEmpty() ? null : String.join(TAG_SEPARATOR, new TreeSet<>(tags));
  }

  @Override
  public FieldWriter fields() {
    FieldWriter fields =
        new FieldWriter(224 + event.size() + metadata.size())
            .text("event")
            .text(streamId)
            .number(sequence)
            .flag(deleted)
            .text(writer)
            .number(timestamp)
            .text(adapterManifest);
    return metadata.writeTo(event.writeTo(fields)).text(tags);
  }

  @Override
  public List<String> fieldNames() {
    return FIELD_NAMES;
  }

  @Override
  public EventRow restoredFrom(Sealed original) {
    FieldReader fields = original.fields();
    fields.text();
    return new EventRow(
        ordering,
        fields.text(),
        fields.number(),
        fields.flag(),
        fields.text(),
        fields.number(),
        fields.optionalText(),
        Payload.read(fields),
        Payload.read(fields),
        fields.optionalText(),
        original.seal());
  }

  public EventRow sealedAfter(Link previous, Sealer sealer) {
    return new EventRow(
        ordering,
        streamId,
        sequence,
        deleted,
        writer,
        timestamp,
        adapterManifest,
        event,
        metadata,
        tags,
        sealer.sealFor(previous, fields()));
  }

  public EventRow withKey(String newStreamId, long newSequence) {
    return new EventRow(
        ordering,
        newStreamId,
        newSequence,
        deleted,
        writer,
        timestamp,
        adapterManifest,
        event,
        metadata,
        tags,
        seal);
  }

  public EventRow withOrdering(long newOrdering) {
    return new EventRow(
        newOrdering,
        streamId,
        sequence,
        deleted,
        writer,
        timestamp,
        adapterManifest,
        event,
        metadata,
        tags,
        seal);
  }

  public EventRow withTags(@Nullable String newTags) {
    return new EventRow(
        ordering,
        streamId,
        sequence,
        deleted,
        writer,
        timestamp,
        adapterManifest,
        event,
        metadata,
        newTags,
        seal);
  }

  public EventRow withPayloads(Payload newEvent, Payload newMetadata) {
    return new EventRow(
        ordering,
        streamId,
        sequence,
        deleted,
        writer,
        timestamp,
        adapterManifest,
        newEvent,
        newMetadata,
        tags,
        seal);
  }

  public Set<String> tagSet() {
    return tags == null ? Set.of() : Set.copyOf(Arrays.asList(tags.split(TAG_SEPARATOR, -1)));
  }

  public Link link() {
    return new Link(sequence, hash());
  }

  public int size() {
    return event.size() + metadata.size();
  }

  /** As it is stored. */
  public byte[] payload() {
    return requireNonNull(event.bytes());
  }
}
