package dev.holdfast.guard.attribution;

import java.util.ArrayList;
import java.util.List;

/** Solves for the sets of up to 64 vectors whose xor is a given one, by Gaussian elimination. */
final class Span {
  /**
   * Bounds the solutions at 256. The CRC's vectors are nearly independent, so it is not reached in
   * practice.
   */
  private static final int MAX_DEPENDENCIES = 8;

  private final long[] vectorByTopBit = new long[Long.SIZE];
  private final long[] setByTopBit = new long[Long.SIZE];
  private final List<Long> setsThatCancel = new ArrayList<>();

  Span(long[] vectors) {
    for (int i = 0; i < vectors.length; i++) {
      Reduced rest = reduce(vectors[i], 1L << i);
      if (rest.vector != 0) {
        vectorByTopBit[topBit(rest.vector)] = rest.vector;
        setByTopBit[topBit(rest.vector)] = rest.set;
      } else if (setsThatCancel.size() < MAX_DEPENDENCIES) {
        setsThatCancel.add(rest.set);
      }
    }
  }

  /** Each solution has bit {@code i} set if it takes vector {@code i}. */
  List<Long> solve(long target) {
    Reduced rest = reduce(target, 0);
    List<Long> solutions = new ArrayList<>(rest.vector == 0 ? List.of(rest.set) : List.of());
    for (long cancelling : setsThatCancel) {
      solutions.addAll(solutions.stream().map(set -> set ^ cancelling).toList());
    }
    return solutions;
  }

  private record Reduced(long vector, long set) {}

  private Reduced reduce(long vector, long set) {
    while (vector != 0 && vectorByTopBit[topBit(vector)] != 0) {
      set ^= setByTopBit[topBit(vector)];
      vector ^= vectorByTopBit[topBit(vector)];
    }
    return new Reduced(vector, set);
  }

  private static int topBit(long vector) {
    return Long.SIZE - 1 - Long.numberOfLeadingZeros(vector);
  }
}
