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
   * Runs {@code migration} unless this session has already had one numbered {@code version} or
   * higher.
   */
  void migrate(int version, Consumer<State> migration);
}
