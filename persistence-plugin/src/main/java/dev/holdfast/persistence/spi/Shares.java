package dev.holdfast.persistence.spi;

import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** Divides the places of named limits among the processes of a store. Calls block. */
public interface Shares {
  /**
   * What one process has of one limit.
   *
   * @param places the limit's size, as that process knows it
   * @param held the places that it may use
   * @param waiting how many of its calls have no place
   * @param waitingSince since when the first of those has waited, in epoch milliseconds
   */
  record Share(String limit, int places, int held, int waiting, long waitingSince) {}

  /**
   * Sets this process's share from those of the others, while no other can change its own. It runs
   * out after {@code lasts}. The waiting calls of a process that has been silent for a second do
   * not count.
   */
  void update(String limit, long process, Duration lasts, Function<List<Share>, Share> decide);

  List<Share> all();
}
