package dev.holdfast.benchmarks;

import java.lang.management.ManagementFactory;
import java.util.Objects;

/** The heap of this JVM. */
public final class Heap {
  private Heap() {}

  /** What a full collection leaves. Read from the collector, since others allocate meanwhile. */
  public static long liveBytes() {
    ManagementFactory.getMemoryMXBean().gc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
        .map(java.lang.management.MemoryPoolMXBean::getCollectionUsage)
        .filter(Objects::nonNull)
        .mapToLong(java.lang.management.MemoryUsage::getUsed)
        .sum();
  }
}
