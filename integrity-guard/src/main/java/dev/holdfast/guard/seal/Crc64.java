package dev.holdfast.guard.seal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.tukaani.xz.check.CRC64;

/** CRC-64/XZ. */
public final class Crc64 {
  /** The ECMA-182 polynomial, bit-reversed. */
  public static final long POLYNOMIAL = 0xC96C5795D7870F42L;

  private Crc64() {}

  public static long of(byte[] bytes) {
    return of(bytes, 0, bytes.length);
  }

  public static long of(byte[] bytes, int offset, int length) {
    CRC64 crc = new CRC64();
    crc.update(bytes, offset, length);
    return ByteBuffer.wrap(crc.finish()).order(ByteOrder.LITTLE_ENDIAN).getLong();
  }
}
