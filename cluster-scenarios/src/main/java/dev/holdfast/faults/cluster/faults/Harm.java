package dev.holdfast.faults.cluster.faults;

import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import java.util.Random;

/** A way to damage one stored event. */
public enum Harm {
  /** One bit, which the CRC search restores. */
  FLIP,
  /** Too many bytes for the CRC search, so the mirror must supply the original. */
  OVERWRITE,
  /** A row from the middle of its stream. */
  REMOVE,
  /** The last row that the mirror has. */
  REMOVE_TAIL;

  private static final String PAYLOAD = "event_payload";
  private static final int OVERWRITTEN_BYTES = 24;

  /** Which event to damage, of a stream whose mirror has {@code copied}, at least two. */
  public long choose(long copied, Random random) {
    return this == REMOVE_TAIL ? copied : 1 + random.nextLong(copied - 1);
  }

  public void apply(StorageFaults faults, Row row, Random random) {
    switch (this) {
      case FLIP ->
          faults.flip(
              row,
              PAYLOAD,
              random.nextInt(faults.read(row, PAYLOAD).length),
              random.nextInt(Byte.SIZE));
      case OVERWRITE -> {
        byte[] noise = new byte[OVERWRITTEN_BYTES];
        random.nextBytes(noise);
        faults.overwrite(row, PAYLOAD, 0, noise);
      }
      case REMOVE, REMOVE_TAIL -> faults.delete(row);
    }
  }
}
