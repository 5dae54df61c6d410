package dev.holdfast.session.internal.state;

import dev.holdfast.guard.gate.Gates;
import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.gate.RegionClass;
import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.guard.memory.GuardedBytes;
import dev.holdfast.guard.seal.Crc64;
import dev.holdfast.guard.seal.Hash;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.pcollections.IntTreePMap;

/**
 * An immutable map from keys to JSON. A chunk is a key (as {@link DataOutputStream#writeUTF} writes
 * it, which keeps any string) followed by its value, under one CRC, and is verified each time that
 * it is touched. The digest is the sum of the chunks' SHA-256s, so a change costs the same whatever
 * the size of the state.
 */
public final class Chunks {
  /** The name of these bytes in a receipt. */
  public static final String REGION = "session state";

  public static final Chunks EMPTY = new Chunks(IntTreePMap.empty(), Hash.ZERO, 0);

  private static final GuardedBytes[] NO_CHUNKS = {};

  /** Indexed by a hash, so that the only copy of a key is the guarded one. */
  private final IntTreePMap<GuardedBytes[]> buckets;

  private final Hash sum;
  private final long bytes;

  private Chunks(IntTreePMap<GuardedBytes[]> buckets, Hash sum, long bytes) {
    this.buckets = buckets;
    this.sum = sum;
    this.bytes = bytes;
  }

  /** A verified copy of the value. */
  public byte @Nullable [] get(String key) {
    byte[] prefix = encode(key);
    for (GuardedBytes guarded : bucket(prefix)) {
      byte[] chunk = guarded.read(REGION);
      if (hasKey(chunk, prefix)) {
        return Arrays.copyOfRange(chunk, prefix.length, chunk.length);
      }
    }
    return null;
  }

  /** With {@code key} set to {@code value}, or removed if that is null. */
  public Chunks with(String key, byte @Nullable [] value) {
    byte[] prefix = encode(key);
    List<GuardedBytes> kept = new ArrayList<>(1);
    Hash newSum = sum;
    long newBytes = bytes;
    for (GuardedBytes guarded : bucket(prefix)) {
      byte[] chunk = guarded.read(REGION);
      if (hasKey(chunk, prefix)) {
        newSum = newSum.minus(Hash.of(chunk));
        newBytes -= chunk.length;
      } else {
        kept.add(guarded);
      }
    }
    if (value != null) {
      byte[] chunk =
          ByteBuffer.allocate(prefix.length + value.length).put(prefix).put(value).array();
      newSum = newSum.plus(Hash.of(chunk));
      newBytes += chunk.length;
      kept.add(GuardedBytes.own(chunk));
    }
    int index = indexOf(prefix);
    return new Chunks(
        kept.isEmpty() ? buckets.minus(index) : buckets.plus(index, kept.toArray(NO_CHUNKS)),
        newSum,
        newBytes);
  }

  /** Hands over every key and value, verified, in an order that depends on the content alone. */
  public void forEach(BiConsumer<String, byte[]> visitor) {
    for (GuardedBytes[] bucket : buckets.values()) {
      for (byte[] chunk :
          Arrays.stream(bucket)
              .map(guarded -> guarded.read(REGION))
              .sorted(Arrays::compare)
              .toList()) {
        try {
          DataInputStream in = new DataInputStream(new ByteArrayInputStream(chunk));
          visitor.accept(in.readUTF(), in.readNBytes(in.available()));
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }

  /**
   * Checks every chunk, that it is filed where a lookup finds it, and that together they give the
   * digest.
   */
  public void verify() {
    Hash total = Hash.ZERO;
    for (Map.Entry<Integer, GuardedBytes[]> bucket : buckets.entrySet()) {
      for (GuardedBytes guarded : bucket.getValue()) {
        byte[] chunk = guarded.read(REGION);
        boolean filed =
            indexOf(Arrays.copyOf(chunk, Short.BYTES + ByteBuffer.wrap(chunk).getChar()))
                == bucket.getKey();
        total = filed ? total.plus(Hash.of(chunk)) : total;
      }
    }
    if (!total.equals(sum)) {
      throw mismatch(sum, total);
    }
  }

  /** For two digests that must be equal, where no single chunk is to blame. */
  public BitFlipException mismatch(Hash expected, Hash actual) {
    return new BitFlipException(
        Gates.DEFAULT.decide(
            Region.inMemory(REGION, RegionClass.CRITICAL, bytes),
            Crc64.of(expected.bytes()),
            () -> Crc64.of(actual.bytes())),
        List.of());
  }

  public String digest() {
    return Hash.of(sum.bytes()).toString();
  }

  /** The number of chunks, less the rare ones that share a bucket. */
  public int roughSize() {
    return buckets.size();
  }

  public long bytes() {
    return bytes;
  }

  private GuardedBytes[] bucket(byte[] prefix) {
    GuardedBytes[] bucket = buckets.get(indexOf(prefix));
    return bucket == null ? NO_CHUNKS : bucket;
  }

  private static boolean hasKey(byte[] chunk, byte[] prefix) {
    return chunk.length >= prefix.length
        && Arrays.equals(chunk, 0, prefix.length, prefix, 0, prefix.length);
  }

  private static int indexOf(byte[] prefix) {
    CRC32C crc = new CRC32C();
    crc.update(prefix);
    return (int) crc.getValue() >>> 2;
  }

  private static byte[] encode(String key) {
    ByteArrayOutputStream out = new ByteArrayOutputStream(key.length() + Short.BYTES);
    try {
      new DataOutputStream(out).writeUTF(key);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }
}
