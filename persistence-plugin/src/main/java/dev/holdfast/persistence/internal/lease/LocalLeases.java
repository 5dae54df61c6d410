package dev.holdfast.persistence.internal.lease;

import dev.holdfast.persistence.internal.sql.Database;
import dev.holdfast.persistence.spi.Leases;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * The leases on an embedded database. No other process can have it open, so all holders are in this
 * JVM.
 */
public final class LocalLeases implements Leases {
  private static final Map<Long, String> DATABASE_BY_ID = new ConcurrentHashMap<>();

  private final String name;

  public LocalLeases(Database database) {
    name =
        database
            .read(sql ->
                sql.first("SELECT COALESCE(DATABASE_PATH(), DATABASE())", row -> row.getString(1)))
            .orElseThrow();
  }

  @Override
  public void hold(long id, Duration duration) {
    DATABASE_BY_ID.put(id, name);
  }

  @Override
  public void release(long id) {
    DATABASE_BY_ID.remove(id);
  }

  @Override
  public Set<Long> live() {
    return DATABASE_BY_ID.entrySet().stream()
        .filter(lease -> lease.getValue().equals(name))
        .map(Map.Entry::getKey)
        .collect(Collectors.toUnmodifiableSet());
  }
}
