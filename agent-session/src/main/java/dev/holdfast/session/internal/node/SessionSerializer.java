package dev.holdfast.session.internal.node;

import dev.holdfast.guard.seal.Crc64;
import dev.holdfast.guard.seal.FieldReader;
import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.session.SessionRecord;
import dev.holdfast.session.internal.snapshot.SnapshotCodec;
import dev.holdfast.session.internal.snapshot.Stored;
import dev.holdfast.session.internal.wire.Fragment;
import dev.holdfast.session.internal.wire.Request;
import java.io.NotSerializableException;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.serialization.SerializerWithStringManifest;

/**
 * Serializes records, snapshots and fragments. The identifier and manifests are part of the stored
 * format.
 */
public final class SessionSerializer extends SerializerWithStringManifest {
  private static final int IDENTIFIER = 0x486f6c64;
  private static final String RECORD = "r2";

  /** Every record of this format is also a valid one of {@link #RECORD}. */
  private static final String FIRST_RECORD = "r1";

  private static final String SNAPSHOT = "s1";
  private static final String FRAGMENT = "f1";

  private final ExtendedActorSystem system;

  public SessionSerializer(ExtendedActorSystem system) {
    this.system = system;
  }

  @Override
  public int identifier() {
    return IDENTIFIER;
  }

  @Override
  public String manifest(Object value) {
    return value instanceof SessionRecord
        ? RECORD
        : value instanceof Fragment ? FRAGMENT : SNAPSHOT;
  }

  @Override
  public byte[] toBinary(Object value) {
    if (value instanceof SessionRecord record) {
      return RecordCodec.encode(record.entries());
    }
    if (value instanceof Fragment fragment) {
      return new FieldWriter(256 + fragment.bytes().length)
          .text(resolver().toSerializationFormat(fragment.caller().gateway()))
          .number(fragment.caller().id())
          .number(fragment.transfer())
          .number(fragment.index())
          .number(fragment.count())
          .bytes(fragment.bytes())
          .number(Crc64.of(fragment.bytes()))
          .toBytes();
    }
    return SnapshotCodec.encode((Stored) value);
  }

  @Override
  public Object fromBinary(byte[] bytes, String manifest) throws NotSerializableException {
    return switch (manifest) {
      case RECORD, FIRST_RECORD -> new SessionRecord(RecordCodec.decode(bytes), null);
      case SNAPSHOT -> SnapshotCodec.decode(bytes);
      case FRAGMENT -> fragment(new FieldReader(bytes));
      default ->
          throw new NotSerializableException(
              "Format " + manifest + " is from a later release of Holdfast");
    };
  }

  private Fragment fragment(FieldReader fields) throws NotSerializableException {
    Fragment fragment =
        new Fragment(
            new Request.Caller(resolver().resolveActorRef(fields.text()), fields.number()),
            fields.number(),
            (int) fields.number(),
            (int) fields.number(),
            fields.bytes());
    if (fields.number() != Crc64.of(fragment.bytes())) {
      throw new NotSerializableException("A message was damaged between two nodes, and is dropped");
    }
    return fragment;
  }

  private ActorRefResolver resolver() {
    return ActorRefResolver.get(Adapter.toTyped(system));
  }
}
