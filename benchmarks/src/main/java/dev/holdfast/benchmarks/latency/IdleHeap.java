package dev.holdfast.benchmarks.latency;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.benchmarks.Check;
import dev.holdfast.benchmarks.Heap;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.Sessions;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;

/**
 * The heap that a live, idle session holds, its state included, and what each further turn adds.
 */
final class IdleHeap {
  private static final int MORE_TURNS = 40;

  private IdleHeap() {}

  static void measure(Run run) {
    int batch = run.size(2_000);
    // On PostgreSQL, since H2's page cache would be counted too.
    Config config =
        ConfigFactory.parseString("holdfast.sessions.idle-timeout = 1h")
            .withFallback(run.postgres().config());
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(config)) {
      Sessions<Integer, Integer> sessions = node.holdfast().register(Payments.AGENT);
      BlockingQueue<SessionEvent.Recovered> recoveries = Recoveries.recoveries(node);
      double[] kilobytes = new double[run.rounds() + 1];
      for (int i = 0; i < kilobytes.length; i++) {
        long before = Heap.liveBytes();
        Payments.play(sessions, i * batch, (i + 1) * batch, 0, 1);
        kilobytes[i] = (Heap.liveBytes() - before) / 1e3 / batch;
      }
      run.report(
          "idle-heap",
          "kB a session",
          Spread.of(Arrays.copyOfRange(kilobytes, 1, kilobytes.length)));
      long before = Heap.liveBytes();
      Payments.play(sessions, 0, batch / 2, 1, 1 + MORE_TURNS);
      run.report(
          "idle-heap-growth",
          "bytes a turn",
          Spread.of((Heap.liveBytes() - before) * 2.0 / batch / MORE_TURNS));
      Check.equal("Sessions that had left memory", recoveries.size(), 0);
    }
  }
}
