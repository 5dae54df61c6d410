package dev.holdfast.faults.storage;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;

/** The kinds of seeded damage to a run of bytes. */
enum Fault {
  ONE_BIT,
  TWO_BITS,
  SHORT_BURST,
  LONG_BURST,
  ZEROED_RANGE,
  RANDOM_RANGE,
  TRUNCATION,
  SWAP,
  MISSING_ROW;

  static Fault number(int index) {
    return values()[index % values().length];
  }

  /** Whether the CRC search alone must restore it. */
  boolean isSearchable() {
    return compareTo(LONG_BURST) <= 0;
  }

  /** A damaged copy of at least 16 bytes, which always differs from them. */
  byte[] applyTo(byte[] original, Random random) {
    byte[] bytes = original;
    while (Arrays.equals(bytes, original)) {
      bytes =
          switch (this) {
            case ONE_BIT -> flipped(original, random);
            case TWO_BITS -> flipped(flipped(original, random), random);
            case SHORT_BURST -> overwritten(original, noise(1 + random.nextInt(4), random), random);
            case LONG_BURST -> overwritten(original, noise(5 + random.nextInt(4), random), random);
            case ZEROED_RANGE ->
                overwritten(original, new byte[9 + random.nextInt(original.length - 8)], random);
            case RANDOM_RANGE ->
                overwritten(
                    original, noise(9 + random.nextInt(original.length - 8), random), random);
            case TRUNCATION -> Arrays.copyOf(original, random.nextInt(original.length));
            case SWAP, MISSING_ROW -> throw new IllegalStateException(this + " befalls whole rows");
          };
    }
    return bytes;
  }

  /** Overwrites 24 bytes of a row's seal, which no search can undo. */
  static void wreckSeal(StorageFaults faults, Row row) {
    faults.overwrite(row, "seal", 44, new byte[24]);
  }

  static String payloadColumn(Row row) {
    return switch (row.table()) {
      case EVENT -> "event_payload";
      case SNAPSHOT -> "snapshot_payload";
      case HEAD -> "seal";
    };
  }

  private static byte[] flipped(byte[] original, Random random) {
    byte[] bytes = original.clone();
    bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
    return bytes;
  }

  private static byte[] overwritten(byte[] original, byte[] with, Random random) {
    return ByteBuffer.wrap(original.clone())
        .put(random.nextInt(original.length - with.length + 1), with)
        .array();
  }

  static byte[] noise(int length, Random random) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }
}
