package dev.holdfast.persistence.spi;

import java.time.Duration;
import java.util.Set;

/**
 * Tells which of the processes that share a store are alive. Each holds a lease under an id of its
 * choice. Calls block.
 */
public interface Leases {
  /** Takes the lease, or renews it, for {@code duration} by the database's clock. */
  void hold(long id, Duration duration);

  void release(long id);

  /** The leases that have not run out, less those whose process is known to be dead. */
  Set<Long> live();
}
