package dev.holdfast.faults.cluster.history;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** Collects observations from any thread, and is the clock that they share. */
public final class Recorder {
  private final long started = System.nanoTime();
  private final Queue<Observation> observations = new ConcurrentLinkedQueue<>();

  public long now() {
    return TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - started);
  }

  public void add(Observation observation) {
    observations.add(observation);
  }

  public History history() {
    return new History(List.copyOf(observations));
  }
}
