package dev.holdfast.guard.gate;

/**
 * A named range that shares one class. Both bounds are inclusive: sequence numbers in storage, byte
 * offsets in memory.
 */
public record Region(String name, Medium medium, RegionClass regionClass, long first, long last) {
  /** A region of {@code bytes} bytes of memory. */
  public static Region inMemory(String name, RegionClass regionClass, long bytes) {
    return new Region(name, Medium.MEMORY, regionClass, 0, bytes - 1);
  }

  /** Where a region lives. */
  public enum Medium {
    MEMORY,
    STORAGE
  }
}
