package dev.holdfast.guard.attribution;

/**
 * Bounds the two costly searches by record size. Short bursts take one pass, and are always tried.
 *
 * @param bitPairBytes largest record searched for two flips anywhere; takes 160 bytes of memory per
 *     byte
 * @param longBurstBytes largest record searched for any damage within 8 adjacent bytes; quadratic
 *     time
 */
public record SearchBudget(int bitPairBytes, int longBurstBytes) {
  public static final SearchBudget DEFAULT = new SearchBudget(128 * 1024, 40 * 1024);
}
