package dev.holdfast.benchmarks.effects;

import dev.holdfast.benchmarks.Check;
import dev.holdfast.benchmarks.Heap;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.session.SessionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns sent at ten times the rate that the node can take, whether or not it answers. */
final class Burst {
  static final String PREFIX = "burst-";

  private static final int SECONDS = 10;

  /** However slow the machine, the burst must overrun the node's queue of 20,000. */
  private static final int MIN_REQUESTS = 40_000;

  private final HoldfastRunner runner;
  private final AtomicIntegerArray acknowledged;
  private final LongAdder refused = new LongAdder();
  private final Semaphore answered = new Semaphore(0);
  private final AtomicReference<@Nullable Throwable> unexpected = new AtomicReference<>();

  Burst(HoldfastRunner runner, int sessions) {
    this.runner = runner;
    acknowledged = new AtomicIntegerArray(sessions);
  }

  /** The turns acknowledged to each session, once every request has its answer. */
  int[] offer(Run run, double turnsPerSecond) throws InterruptedException {
    double rate = 10 * turnsPerSecond;
    int requests = (int) Math.max(MIN_REQUESTS, rate * SECONDS);
    long start = System.nanoTime();
    for (int request = 0; request < requests; request++) {
      long early = start + (long) (request * 1e9 / rate) - System.nanoTime();
      if (early > 0) {
        LockSupport.parkNanos(early);
      }
      send(request);
    }
    double sending = (System.nanoTime() - start) / 1e9;
    long heap = Heap.liveBytes();
    answered.acquire(requests);
    double seconds = (System.nanoTime() - start) / 1e9;
    run.report(
        "burst-offered",
        "times capacity, for %.0f s".formatted(sending),
        Spread.of(requests / sending / turnsPerSecond));
    run.report("burst-refused", "of " + requests + " turns", Spread.of(refused.doubleValue()));
    run.report(
        "burst-load", "effects/s", Spread.of((requests - refused.sum()) * Runner.CALLS / seconds));
    run.report("burst-heap", "MB live with the queue full", Spread.of(heap / 1e6));
    if (unexpected.get() != null) {
      throw new IllegalStateException(
          "A request was neither answered nor refused", unexpected.get());
    }
    Check.that(refused.sum() > 0, "The burst did not overload the node");
    return IntStream.range(0, acknowledged.length()).map(acknowledged::get).toArray();
  }

  private void send(int request) {
    int session = request % acknowledged.length();
    var _ =
        runner
            .ask(PREFIX + session, "request-" + request)
            .whenComplete((reply, failure) -> {
              if (failure == null) {
                acknowledged.incrementAndGet(session);
              } else if (failure instanceof SessionException.Overloaded
                  || failure.getCause() instanceof SessionException.Overloaded) {
                refused.increment();
              } else {
                unexpected.compareAndSet(null, failure);
              }
              answered.release();
            });
  }
}
