package dev.holdfast.persistence.internal.lane;

import dev.holdfast.persistence.internal.ledger.Head;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The heads that a lane last saw. Only a guess for the next compare-and-set, so entries may be
 * dropped.
 */
final class HeadCache {
  private static final int GENERATION_SIZE = 40_000;

  /**
   * A verified head.
   *
   * @param usedUpTo the last sequence number that its writer has used; past the head after a
   *     rejection
   */
  record Known(Head head, long usedUpTo) {}

  private volatile Map<String, Known> young = new ConcurrentHashMap<>();
  private volatile Map<String, Known> old = Map.of();

  /**
   * Streams past a rejection, which cannot be read back from the database and so are kept longer.
   */
  private final Map<String, Known> skipping = new ConcurrentHashMap<>();

  @Nullable Known get(String streamId) {
    Known known = young.get(streamId);
    known = known != null ? known : old.get(streamId);
    return known != null ? known : skipping.get(streamId);
  }

  /** Any thread may get, but only one at a time puts or removes. */
  void put(Known known) {
    if (young.size() >= GENERATION_SIZE) {
      old = young;
      young = new ConcurrentHashMap<>();
    }
    String streamId = known.head.streamId();
    young.put(streamId, known);
    if (known.usedUpTo > known.head.sequence() && skipping.size() < GENERATION_SIZE) {
      skipping.put(streamId, known);
    } else if (!skipping.isEmpty()) {
      skipping.remove(streamId);
    }
  }

  void remove(String streamId) {
    young.remove(streamId);
    skipping.remove(streamId);
    if (!old.isEmpty()) {
      old.remove(streamId);
    }
  }
}
