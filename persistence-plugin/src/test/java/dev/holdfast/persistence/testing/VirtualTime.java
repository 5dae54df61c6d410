package dev.holdfast.persistence.testing;

import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.BooleanSupplier;

/** A clock and the tasks that are due on it, run one at a time in an order that never varies. */
public final class VirtualTime {
  private record Task(long at, long number, Runnable work) {}

  private final Queue<Task> tasks =
      new PriorityQueue<>(Comparator.comparingLong(Task::at).thenComparingLong(Task::number));
  private long now;
  private long scheduled;

  /** In nanoseconds. */
  public long now() {
    return now;
  }

  public void after(long nanos, Runnable work) {
    tasks.add(new Task(now + nanos, scheduled++, work));
  }

  /** A task may call this too, to wait. False if the tasks or the time ran out first. */
  public boolean runUntil(BooleanSupplier done, long limit) {
    while (!done.getAsBoolean()) {
      if (tasks.isEmpty() || now > limit) {
        return false;
      }
      Task task = tasks.remove();
      now = task.at;
      task.work.run();
    }
    return true;
  }
}
