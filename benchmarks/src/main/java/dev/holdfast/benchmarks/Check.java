package dev.holdfast.benchmarks;

/** A figure counts only if the work behind it was really done. */
public final class Check {
  private Check() {}

  public static void that(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalStateException(otherwise);
    }
  }

  public static void equal(String what, long actual, long expected) {
    if (actual != expected) {
      throw new IllegalStateException(what + ": expected " + expected + ", but found " + actual);
    }
  }
}
