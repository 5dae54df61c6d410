package dev.holdfast.guard.attribution;

import dev.holdfast.guard.seal.Crc64;
import java.util.Arrays;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Proposes the errors that would explain a CRC mismatch, cheapest first.
 *
 * <p>A CRC is linear, so stored xor computed CRC (the syndrome) depends on the error alone. Running
 * the CRC backwards from the syndrome gives, at each offset, the one 8-byte error that would
 * produce it there. The CRC is the last 8 bytes of the searched array, so errors in it are found
 * too.
 */
final class ErrorSearch {
  private static final int SHORT_BURST_BYTES = 4;

  private final byte[] bytes;
  private final long syndrome;
  private final Predicate<byte[]> confirms;

  /** On success {@code bytes} holds the original; otherwise it is left as it was. */
  ErrorSearch(byte[] bytes, long syndrome, Predicate<byte[]> confirms) {
    this.bytes = bytes;
    this.syndrome = syndrome;
    this.confirms = confirms;
  }

  boolean run(SearchBudget budget) {
    return syndrome != 0
        && (burst(SHORT_BURST_BYTES)
            || (bytes.length <= budget.bitPairBytes() && bitPair())
            || (bytes.length <= budget.longBurstBytes() && burst(Long.BYTES)));
  }

  /**
   * Tries the bursts of 8 bytes that break off before {@code end} and go on at {@code resume}: a
   * store keeps the two ends of a record side by side, as its seal.
   */
  boolean splitBurst(int end, int resume) {
    int reach = (Long.BYTES - 1) * Byte.SIZE;
    int[] bits =
        IntStream.concat(
                IntStream.range(end * Byte.SIZE - reach, end * Byte.SIZE),
                IntStream.range(resume * Byte.SIZE, resume * Byte.SIZE + reach))
            .toArray();
    long[] syndromes = new long[bits.length];
    long single = Long.MIN_VALUE;
    for (int bit = bytes.length * Byte.SIZE - 1, i = bits.length - 1;
        i >= 0;
        bit--, single = stepForward(single)) {
      if (bit == bits[i]) {
        syndromes[i--] = single;
      }
    }
    for (int first = 0; first < reach; first += Byte.SIZE) {
      for (long error :
          new Span(Arrays.copyOfRange(syndromes, first, first + Long.SIZE)).solve(syndrome)) {
        flipAll(bits, first, error);
        if (confirms.test(bytes)) {
          return true;
        }
        flipAll(bits, first, error);
      }
    }
    return false;
  }

  private void flipAll(int[] bits, int first, long chosen) {
    for (long rest = chosen; rest != 0; rest &= rest - 1) {
      flip(bits[first + Long.numberOfTrailingZeros(rest)]);
    }
  }

  private boolean burst(int maxBytes) {
    long error = syndrome;
    for (int offset = bytes.length - Long.BYTES; offset >= 0; offset--) {
      int clean = Long.numberOfLeadingZeros(error) / 8 + Long.numberOfTrailingZeros(error) / 8;
      if (Long.BYTES - clean <= maxBytes) {
        xor(offset, error);
        if (confirms.test(bytes)) {
          return true;
        }
        xor(offset, error);
      }
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        error = stepBack(error);
      }
    }
    return false;
  }

  /** Meets in the middle: for each bit, looks among the later bits for the rest of the syndrome. */
  private boolean bitPair() {
    int bits = bytes.length * Byte.SIZE;
    long[] syndromeOfBit = new long[bits];
    int[] table = new int[Integer.highestOneBit(bits) * 4];
    long single = Long.MIN_VALUE;
    for (int bit = bits - 1; bit >= 0; bit--, single = stepForward(single)) {
      int partner = table[slot(table, syndromeOfBit, single ^ syndrome)] - 1;
      if (partner >= 0) {
        flip(bit, partner);
        if (confirms.test(bytes)) {
          return true;
        }
        flip(bit, partner);
      }
      syndromeOfBit[bit] = single;
      table[slot(table, syndromeOfBit, single)] = bit + 1;
    }
    return false;
  }

  /** Open addressing over bit numbers plus one, since a boxed map is many times slower here. */
  private static int slot(int[] table, long[] syndromeOfBit, long key) {
    int mask = table.length - 1;
    int slot = (int) ((key * 0x9E3779B97F4A7C15L) >>> 33) & mask;
    while (table[slot] != 0 && syndromeOfBit[table[slot] - 1] != key) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  private static long stepForward(long state) {
    return (state >>> 1) ^ (-(state & 1) & Crc64.POLYNOMIAL);
  }

  private static long stepBack(long state) {
    return state < 0 ? ((state ^ Crc64.POLYNOMIAL) << 1) | 1 : state << 1;
  }

  private void xor(int offset, long error) {
    for (int i = 0; i < Long.BYTES; i++) {
      bytes[offset + i] ^= (byte) (error >>> (Byte.SIZE * i));
    }
  }

  private void flip(int... bits) {
    for (int bit : bits) {
      bytes[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
    }
  }
}
