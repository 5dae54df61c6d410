package dev.holdfast.guard.seal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * CRC-64/XZ, sixteen bytes at a step. XZ for Java takes four, which costs more than the SHA-256.
 */
public final class Crc64 {
  /** The ECMA-182 polynomial, bit-reversed. */
  public static final long POLYNOMIAL = 0xC96C5795D7870F42L;

  private static final int STEP = 2 * Long.BYTES;
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /** At {@code 256 * n + b}: the remainder of byte {@code b} followed by {@code n} zero bytes. */
  private static final long[] TABLE = table();

  private Crc64() {}

  public static long of(byte[] bytes) {
    return of(bytes, 0, bytes.length);
  }

  public static long of(byte[] bytes, int offset, int length) {
    long crc = -1;
    int at = offset;
    int end = offset + length;
    for (; at <= end - STEP; at += STEP) {
      crc =
          fold((long) WORDS.get(bytes, at + Long.BYTES), 0)
              ^ fold(crc ^ (long) WORDS.get(bytes, at), Long.BYTES * 256);
    }
    for (; at < end; at++) {
      crc = TABLE[((int) crc ^ bytes[at]) & 0xff] ^ (crc >>> 8);
    }
    return ~crc;
  }

  private static long fold(long word, int row) {
    int low = (int) word;
    int high = (int) (word >>> 32);
    return ((TABLE[row + 7 * 256 + (low & 0xff)] ^ TABLE[row + 6 * 256 + ((low >>> 8) & 0xff)])
            ^ (TABLE[row + 5 * 256 + ((low >>> 16) & 0xff)] ^ TABLE[row + 4 * 256 + (low >>> 24)]))
        ^ ((TABLE[row + 3 * 256 + (high & 0xff)] ^ TABLE[row + 2 * 256 + ((high >>> 8) & 0xff)])
            ^ (TABLE[row + 256 + ((high >>> 16) & 0xff)] ^ TABLE[row + (high >>> 24)]));
  }

  private static long[] table() {
    long[] table = new long[STEP * 256];
    for (int i = 0; i < table.length; i++) {
      long remainder = i < 256 ? i : table[i - 256];
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        remainder = (remainder >>> 1) ^ ((remainder & 1) * POLYNOMIAL);
      }
      table[i] = remainder;
    }
    return table;
  }
}
