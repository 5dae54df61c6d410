package dev.holdfast.guard.memory;

import dev.holdfast.guard.attribution.Attribution;
import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.guard.gate.Gates;
import dev.holdfast.guard.gate.Manifest;
import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.gate.RegionClass;
import dev.holdfast.guard.seal.Crc64;
import java.util.List;

/** Immutable bytes under a CRC: the chunk that all guarded memory is made of. */
public final class GuardedBytes {
  private final byte[] bytes;
  private final long crc;

  private GuardedBytes(byte[] bytes) {
    this.bytes = bytes;
    this.crc = Crc64.of(bytes);
  }

  /** Takes over {@code bytes}: the caller must not touch the array again. */
  public static GuardedBytes own(byte[] bytes) {
    return new GuardedBytes(bytes);
  }

  /**
   * A verified copy. The copy is what is checked, so a later flip in this object cannot reach it.
   *
   * @param regionName names the bytes in the exception
   * @throws BitFlipException if they have changed
   */
  public byte[] read(String regionName) {
    byte[] copy = bytes.clone();
    if (Crc64.of(copy) != crc) {
      Manifest manifest =
          check(Gates.DEFAULT, Region.inMemory(regionName, RegionClass.CRITICAL, size()), copy);
      throw new BitFlipException(manifest, Attribution.flips(regionName, copy, crc));
    }
    return copy;
  }

  public int size() {
    return bytes.length;
  }

  byte[] unverifiedCopy() {
    return bytes.clone();
  }

  Manifest check(Gates gates, Region region, byte[] copy) {
    return gates.decide(region, crc, () -> Crc64.of(copy));
  }

  List<Flip> flips(String regionName, byte[] copy) {
    return Attribution.flips(regionName, copy, crc);
  }
}
