package dev.holdfast.session;

import java.util.function.Consumer;

/**
 * A session's state during a turn. Change it only from the code of the turn or branch that gave it,
 * not from a step or an effect.
 */
public interface State extends StateView {
  void put(String key, Object value);

  /** Removes the value and the list of this name. */
  void remove(String key);

  void append(String list, Object element);

  /**
   * Drops all but the first {@code size} elements of a list. Takes time in proportion to the list.
   */
  void truncate(String list, int size);

  /**
   * Drops all but the last {@code size} elements of a list, in a time in proportion to those
   * dropped.
   */
  void trim(String list, int size);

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
