package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stored record as it was read: nothing in it may be used before it has verified. */
public sealed interface SealedRow permits EventRow, SnapshotRow, Head {
  String streamId();

  long sequence();

  /** When it was written, in milliseconds since the epoch. */
  long timestamp();

  byte @Nullable [] seal();

  /** Everything that the seal covers, led by the kind of record so that none passes as another. */
  FieldWriter fields();

  /** The names of {@link #fields}, which are those of the columns. */
  List<String> fieldNames();

  /** A row of this kind, and in this one's place, with the content of a verified record. */
  SealedRow restoredFrom(Sealed original);

  default Sealed sealed() {
    return Sealed.join(fields(), seal());
  }

  /** The event that this record follows (an event), reflects (a snapshot) or ends at (a head). */
  default Link previous() {
    return Sealed.previousOf(seal());
  }

  default Hash hash() {
    return Sealed.hashOf(seal());
  }
}
