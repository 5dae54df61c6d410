package dev.holdfast.guard.attribution;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.seal.Crc64;
import dev.holdfast.guard.seal.FieldReader;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** Recovers the original of a damaged record, and names the bits in which the two differ. */
public final class Attribution {
  /** Wider damage is shown by the evidence, not bit by bit. */
  public static final int MAX_FLIPS = 4096;

  private Attribution() {}

  /** The record that {@code damaged} was, if the search finds one that reproduces its hash. */
  public static Optional<Sealed> restore(Sealed damaged, Sealer sealer, SearchBudget budget) {
    byte[] bytes = damaged.bytes();
    long syndrome = damaged.storedCrc() ^ damaged.computedCrc();
    ErrorSearch search = new ErrorSearch(bytes, syndrome, sealer::hashMatches);
    boolean found =
        search.run(budget)
            || (syndrome != 0
                && search.splitBurst(Sealed.PREFIX_BYTES, bytes.length - Sealed.SUFFIX_BYTES));
    return found ? Optional.of(Sealed.of(bytes)).filter(sealer::verifies) : Optional.empty();
  }

  /**
   * The flips that turn {@code original} into {@code damaged}; none if their lengths differ. Fields
   * past the end of {@code fieldNames} take its last name.
   */
  public static List<Flip> flips(Sealed original, Sealed damaged, List<String> fieldNames) {
    return original.size() == damaged.size()
        ? differences(original.bytes(), damaged.bytes(), layout(original, fieldNames))
        : List.of();
  }

  /**
   * The flips in bytes that have a CRC but no hash. With nothing to confirm a guess, only a short
   * burst is believed, and only to explain the damage: never to repair it.
   */
  public static List<Flip> flips(String field, byte[] damaged, long storedCrc) {
    byte[] found =
        ByteBuffer.allocate(damaged.length + Long.BYTES)
            .order(ByteOrder.LITTLE_ENDIAN)
            .put(damaged)
            .putLong(storedCrc)
            .array();
    byte[] original = found.clone();
    new ErrorSearch(original, storedCrc ^ Crc64.of(damaged), any -> true)
        .run(new SearchBudget(0, 0));
    TreeMap<Integer, String> layout = new TreeMap<>(Map.of(0, field));
    layout.put(damaged.length, "crc");
    return differences(original, found, layout);
  }

  private static List<Flip> differences(
      byte[] original, byte[] damaged, NavigableMap<Integer, String> layout) {
    List<Flip> flips = new ArrayList<>();
    for (int position = 0; position < original.length && flips.size() < MAX_FLIPS; position++) {
      for (int changed = (original[position] ^ damaged[position]) & 0xFF;
          changed != 0;
          changed &= changed - 1) {
        Map.Entry<Integer, String> field = requireNonNull(layout.floorEntry(position));
        flips.add(
            new Flip(
                field.getValue(),
                position - field.getKey(),
                Integer.numberOfTrailingZeros(changed),
                position));
      }
    }
    return flips;
  }

  /** The name of each field by the position where it starts. */
  private static NavigableMap<Integer, String> layout(Sealed record, List<String> fieldNames) {
    TreeMap<Integer, String> layout =
        new TreeMap<>(
            Map.of(0, "seal.version", 1, "seal.previous_sequence", 9, "seal.previous_hash"));
    int position = Sealed.PREFIX_BYTES;
    FieldReader fields = record.fields();
    for (int index = 0; fields.hasNext(); index++) {
      String name = fieldNames.get(Math.min(index, fieldNames.size() - 1));
      byte[] value = fields.optionalBytes();
      layout.put(position, name + ".length");
      layout.put(position + Integer.BYTES, name);
      position += Integer.BYTES + (value == null ? 0 : value.length);
    }
    layout.put(position, "seal.hash");
    layout.put(position + Hash.BYTES, "seal.crc");
    return layout;
  }
}
