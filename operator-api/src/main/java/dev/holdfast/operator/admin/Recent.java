package dev.holdfast.operator.admin;

import java.util.LinkedHashMap;
import java.util.Optional;

/** A map that forgets what was used longest ago. */
public final class Recent<K, V> {
  private final int capacity;
  private final LinkedHashMap<K, V> entries = new LinkedHashMap<>(16, 0.75f, true);

  public Recent(int capacity) {
    this.capacity = capacity;
  }

  public synchronized Optional<V> get(K key) {
    return Optional.ofNullable(entries.get(key));
  }

  /** Returns the value that {@code key} now has, which is {@code value} unless it had one. */
  public synchronized V add(K key, V value) {
    V kept = entries.computeIfAbsent(key, _ -> value);
    if (entries.size() > capacity) {
      entries.pollFirstEntry();
    }
    return kept;
  }

  public synchronized void remove(K key) {
    entries.remove(key);
  }
}
