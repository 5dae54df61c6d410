package dev.holdfast.benchmarks.latency;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.benchmarks.Check;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.concurrent.Waiting;
import dev.holdfast.persistence.metrics.EventFeed;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.Sessions;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * A client's wait for the state of a session that is not in memory, on H2. Each session has two
 * snapshots and a tail, and is recovered once.
 */
record Recoveries(String name, int snapshotEvery, int turns) {
  /** The demo's session, and one at the default interval with a tail of average length. */
  static final List<Recoveries> SHAPES =
      List.of(new Recoveries("recovery", 5, 12), new Recoveries("long-recovery", 20, 50));

  private static final int WARM_UPS = 9;
  private static final int TURNS_IN_A_BATCH = 1_200;

  void measure(Run run) throws InterruptedException {
    int batch = run.size(TURNS_IN_A_BATCH / turns);
    int each = batch * (WARM_UPS + run.rounds());
    TestDatabase database = Backend.H2.create(run.folder());
    // The scrubber would find the damage first. The supervisor stays on, and repairs meanwhile.
    Config config =
        ConfigFactory.parseMap(
                Map.of(
                    "holdfast.sessions.snapshot-every",
                    snapshotEvery,
                    "holdfast.scrubber.enabled",
                    false))
            .withFallback(database.config());
    fill(config, 2 * each);
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(config)) {
      Store store = HoldfastPlugin.get(node.system()).store();
      try (StorageFaults faults = StorageFaults.open(database.location())) {
        for (int session = each; session < 2 * each; session++) {
          String stream = Payments.id(session).streamId();
          List<SnapshotInfo> snapshots = store.snapshots(stream);
          Check.equal("Snapshots", snapshots.size(), 2);
          faults.flip(Row.snapshot(stream, snapshots.get(1).sequence()), "snapshot_payload", 20, 3);
        }
      }
      Sessions<Integer, Integer> sessions = node.holdfast().register(Payments.AGENT);
      BlockingQueue<SessionEvent.Recovered> recoveries = recoveries(node);
      for (boolean damaged : List.of(false, true)) {
        double[] millis = new double[each];
        for (int i = 0; i < each; i++) {
          long start = System.nanoTime();
          sessions
              .get(Payments.id(damaged ? each + i : i).name())
              .state()
              .toCompletableFuture()
              .join();
          millis[i] = (System.nanoTime() - start) / 1e6;
          SessionEvent.Recovered recovered = requireNonNull(recoveries.poll(1, TimeUnit.MINUTES));
          Check.equal(
              "The snapshot's turn", recovered.snapshotTurn(), (damaged ? 1L : 2L) * snapshotEvery);
          Check.equal("Recovered turns", recovered.turn(), turns);
        }
        run.report(
            damaged ? name + "-damaged" : name,
            "ms",
            Spread.of(
                IntStream.range(WARM_UPS, each / batch)
                    .mapToDouble(i ->
                        Spread.of(Arrays.copyOfRange(millis, i * batch, (i + 1) * batch)).median())
                    .toArray()));
      }
    }
  }

  /** Snapshots are saved in the background, and a node that stops drops those that are waiting. */
  private void fill(Config config, int sessions) {
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(config)) {
      Payments.play(node.holdfast().register(Payments.AGENT), 0, sessions, 0, turns);
      Store store = HoldfastPlugin.get(node.system()).store();
      for (int session = 0; session < sessions; session++) {
        String stream = Payments.id(session).streamId();
        Check.that(
            Waiting.within(Duration.ofMinutes(1), () -> store.snapshots(stream).size() >= 2),
            "A snapshot was never saved");
      }
    }
  }

  /** Hears every recovery on the node from now on. */
  static BlockingQueue<SessionEvent.Recovered> recoveries(EmbeddedHoldfast node) {
    BlockingQueue<SessionEvent.Recovered> heard = new LinkedBlockingQueue<>();
    EventFeed.subscribe(
        (org.apache.pekko.actor.ExtendedActorSystem) node.system().classicSystem(),
        SessionEvent.Recovered.class,
        heard::add);
    return heard;
  }
}
