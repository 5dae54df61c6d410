package dev.holdfast.session.internal.limit;

import dev.holdfast.persistence.spi.Shares;
import dev.holdfast.session.Limit;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One process's places under one limit, and its calls' line for them. A place that comes free goes
 * straight to the next call here, unless another process has waited clearly longer. Not safe for
 * threads.
 */
final class Pool<T> {
  /** How much longer. Moving a place to another process leaves it unused for a moment. */
  private static final long PRECEDENCE_MILLIS = 250;

  private static final long NOBODY = Long.MAX_VALUE - PRECEDENCE_MILLIS;

  /** With the time at which each joined. */
  private final Map<T, Long> line = new LinkedHashMap<>();

  private Limit limit;
  private int held;
  private int inUse;
  private long othersWaitSince = NOBODY;

  Pool(Limit limit) {
    this.limit = limit;
  }

  /** The size that the newest call names is the one that counts. */
  void join(T ticket, Limit named, long now) {
    limit = named;
    line.put(ticket, now);
  }

  void leave(T ticket) {
    line.remove(ticket);
  }

  void free() {
    inUse--;
  }

  /** The tickets that get a place now. */
  List<T> grant() {
    List<T> granted = new ArrayList<>();
    for (Iterator<Map.Entry<T, Long>> next = line.entrySet().iterator();
        inUse < Math.min(held, limit.places()) && next.hasNext(); ) {
      Map.Entry<T, Long> first = next.next();
      if (!hasPrecedence(first.getValue())) {
        break;
      }
      granted.add(first.getKey());
      next.remove();
      inUse++;
    }
    return granted;
  }

  /**
   * The share to store. What it gives up is gone at once; what it gains counts from {@link
   * #stored}.
   */
  Shares.Share decide(List<Shares.Share> others) {
    othersWaitSince =
        others.stream()
            .filter(other -> other.waiting() > 0)
            .mapToLong(Shares.Share::waitingSince)
            .min()
            .orElse(NOBODY);
    int free = limit.places() - inUse - others.stream().mapToInt(Shares.Share::held).sum();
    int gained =
        (int)
            line.values().stream().takeWhile(this::hasPrecedence).limit(Math.max(0, free)).count();
    held = Math.min(held, inUse + gained);
    return new Shares.Share(
        limit.key(),
        limit.places(),
        inUse + gained,
        line.size() - gained,
        line.values().stream().skip(gained).findFirst().orElse(0L));
  }

  void stored(Shares.Share share) {
    held = share.held();
  }

  /** Whether a call waits, here or elsewhere. */
  boolean isContended() {
    return !line.isEmpty() || othersWaitSince != NOBODY;
  }

  /** Whether the store should be asked now, and not just at the next look. */
  boolean needsStore(boolean joined) {
    return joined ? line.size() == 1 : othersWaitSince != NOBODY && held > inUse;
  }

  boolean isUnused() {
    return held == 0 && inUse == 0 && line.isEmpty();
  }

  private boolean hasPrecedence(long since) {
    return since <= othersWaitSince + PRECEDENCE_MILLIS;
  }
}
