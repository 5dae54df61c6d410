package dev.holdfast.session;

import java.util.function.Consumer;

/**
 * A session's state during a turn. Change it only from the turn's own code, not from a step, effect
 * or branch.
 */
public interface State extends StateView {
  void put(String key, Object value);

  void remove(String key);

  void append(String list, Object element);

  /**
   * Drops all but the first {@code size} elements of a list. Takes time in proportion to the list.
   */
  void truncate(String list, int size);

  /**
   * Keeps the value and the list of this name as they are now, even if the turn goes on to fail or
   * is cancelled.
   */
  void keep(String name);

  /**
   * Runs {@code migration} unless this session has already had one numbered {@code version} or
   * higher.
   */
  void migrate(int version, Consumer<State> migration);
}
