package dev.holdfast.persistence.internal.journal;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.internal.cipher.RecordCipher;
import dev.holdfast.persistence.internal.lane.Write;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.spi.NumberedEvent;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.journal.Tagged;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.serialization.Serialization$;
import org.apache.pekko.serialization.Serializer;
import org.apache.pekko.serialization.Serializers;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/** Turns Pekko's objects into rows and back, with the application's serializers. */
public final class PayloadCodec {
  private final Serialization serialization;
  private final long maxBytes;
  private final RecordCipher cipher;

  public PayloadCodec(Serialization serialization, long maxBytes, RecordCipher cipher) {
    this.cipher = cipher;
    this.serialization = serialization;
    this.maxBytes = maxBytes;
  }

  public Payload encode(String streamId, Object value) {
    Serializer serializer = serialization.findSerializerFor(value);
    byte[] bytes =
        Serialization$.MODULE$.withTransportInformation(
            serialization.system(), () -> serializer.toBinary(value));
    if (bytes.length > maxBytes) {
      throw new IllegalArgumentException(
          "A record of "
              + bytes.length
              + " bytes is over holdfast.store.max-record-size, which is "
              + maxBytes);
    }
    return new Payload(
        (long) serializer.identifier(),
        StorableText.check("A manifest", Serializers.manifestFor(serializer, value)),
        cipher.encrypt(streamId, bytes));
  }

  public Payload encodeMetadata(String streamId, Option<Object> metadata) {
    return metadata.isEmpty() ? Payload.NONE : encode(streamId, metadata.get());
  }

  public Object decode(String streamId, Payload payload) {
    return serialization
        .deserialize(
            cipher.decrypt(streamId, requireNonNull(payload.bytes())),
            requireNonNull(payload.serializerId()).intValue(),
            Objects.requireNonNullElse(payload.manifest(), ""))
        .get();
  }

  public Option<Object> decodeMetadata(String streamId, Payload metadata) {
    return metadata.bytes() == null ? Option.empty() : Option.apply(decode(streamId, metadata));
  }

  /** An unsealed row. */
  public EventRow toRow(PersistentRepr repr, long now) {
    Set<String> tags =
        repr.payload() instanceof Tagged tagged
            ? CollectionConverters.asJava(tagged.tags())
            : Set.of();
    for (String tag : tags) {
      if (StorableText.check("A tag", tag).isEmpty() || tag.contains(EventRow.TAG_SEPARATOR)) {
        throw new IllegalArgumentException("A tag cannot be empty or hold U+001F");
      }
    }
    return new EventRow(
        0,
        repr.persistenceId(),
        repr.sequenceNr(),
        false,
        repr.writerUuid(),
        repr.timestamp() > 0 ? repr.timestamp() : now,
        StorableText.check("A manifest", repr.manifest()),
        encode(repr.persistenceId(), eventOf(repr)),
        encodeMetadata(repr.persistenceId(), repr.metadata()),
        EventRow.joinTags(tags),
        null);
  }

  /** Its row names no writer: the number that the event brings already rules out a second one. */
  public Write toWrite(String streamId, NumberedEvent event) {
    long sequence = event.sequence();
    EventRow row =
        new EventRow(
            0,
            streamId,
            sequence,
            false,
            "",
            System.currentTimeMillis(),
            "",
            encode(streamId, event),
            Payload.NONE,
            null,
            null);
    return new Write(streamId, sequence, sequence, List.of(row), event.streamStatus());
  }

  public static Object eventOf(PersistentRepr repr) {
    return repr.payload() instanceof Tagged tagged ? tagged.payload() : repr.payload();
  }

  /** Only for a row that has verified. */
  public PersistentRepr toRepr(EventRow row) {
    PersistentRepr repr =
        PersistentRepr.apply(
                decode(row.streamId(), row.event()),
                row.sequence(),
                row.streamId(),
                Objects.requireNonNullElse(row.adapterManifest(), ""),
                false,
                ActorRef.noSender(),
                row.writer())
            .withTimestamp(row.timestamp());
    return row.metadata().bytes() == null
        ? repr
        : repr.withMetadata(decode(row.streamId(), row.metadata()));
  }
}
