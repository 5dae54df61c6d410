package dev.holdfast.benchmarks.failover;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.faults.cluster.history.Redelivery;
import dev.holdfast.faults.cluster.node.NodeMain;
import dev.holdfast.faults.cluster.node.NodeProcess;
import dev.holdfast.faults.cluster.node.Nodes;
import dev.holdfast.faults.cluster.node.Order;
import dev.holdfast.faults.cluster.node.Report;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.concurrent.Waiting;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.SessionStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;

/**
 * One cluster, one kill. It fails unless every turn ends, and exactly the lost node's effects come
 * again under their keys.
 */
final class Failover {
  private static final int SUBMITS_IN_FLIGHT = 500;
  private static final List<String> JVM =
      List.of(
          "-Xmx1g",
          "-XX:+UseSerialGC",
          "-XX:TieredStopAtLevel=1",
          "-Dorg.slf4j.simpleLogger.defaultLogLevel=info");

  /** In seconds. */
  record Times(double detection, double firstResumed, double recovery, int resumed) {}

  private record Sent(NodeProcess node, Report.Deliver effect) {
    void answer() {
      node.send(new Order.Ticket(effect.id(), 1L));
    }
  }

  private final TestDatabase database;
  private final int sessions;
  private final Map<String, Sent> first = new ConcurrentHashMap<>();
  private final Queue<Sent> again = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<Long> removed = new CompletableFuture<>();
  private final CompletableFuture<Long> resumed = new CompletableFuture<>();

  Failover(TestDatabase database, int sessions) {
    this.database = database;
    this.sessions = sessions;
  }

  Times measure(int victim, Path logs) throws IOException {
    try (Nodes nodes = new Nodes(logs, this::hear);
        Store store = Store.open(database.settings(), Access.CREATE)) {
      List<NodeProcess> cluster =
          nodes.startCluster(
              3,
              new Nodes.Launch(
                  NodeMain.class,
                  JVM,
                  ConfigFactory.parseMap(
                      Map.of("holdfast.store.url", database.url(), "scenario.tapped", false)),
                  false));
      open(cluster);
      NodeProcess lost = cluster.get(victim);
      long killed = System.nanoTime();
      lost.kill();
      first.values().forEach(Sent::answer);
      Waiting.until(
          "every turn to end",
          () -> store.streamsWithStatus(SessionStatus.RUNNING.label(), "", 1).isEmpty());
      long done = System.nanoTime();
      check(lost);
      return new Times(
          (removed.join() - killed) / 1e9,
          (resumed.join() - removed.join()) / 1e9,
          (done - removed.join()) / 1e9,
          again.size());
    }
  }

  private void open(List<NodeProcess> cluster) {
    // A node that is up may not have registered for shards yet. One that has answered has.
    cluster.forEach(node -> node.call(id -> new Order.Read(id, "nobody")).join());
    Semaphore window = new Semaphore(SUBMITS_IN_FLIGHT);
    for (int i = 0; i < sessions; i++) {
      String session = "s" + i;
      window.acquireUninterruptibly();
      var _ =
          cluster
              .get(i % cluster.size())
              .call(id -> new Order.Ask(id, session, "r", Redelivery.SEND_AGAIN, true))
              .thenRun(window::release);
    }
    window.acquireUninterruptibly(SUBMITS_IN_FLIGHT);
    Waiting.until("every effect to be in flight", () -> first.size() == sessions);
  }

  private void hear(NodeProcess node, Report report) {
    if (report instanceof Report.Deliver effect) {
      Sent sent = new Sent(node, effect);
      if (first.putIfAbsent(effect.session(), sent) != null) {
        resumed.complete(System.nanoTime());
        again.add(sent);
        sent.answer();
      }
    } else if (report instanceof Report.Member member && member.status().equals("Removed")) {
      removed.complete(System.nanoTime());
    }
  }

  private void check(NodeProcess lost) {
    List<String> expected = keys(first.values().stream().filter(sent -> sent.node.equals(lost)));
    long idle =
        database
            .query(Long.class, "SELECT COUNT(*) FROM holdfast_head WHERE status = 'idle'")
            .get(0);
    if (expected.isEmpty() || !keys(again.stream()).equals(expected) || idle != sessions) {
      throw new IllegalStateException(
          idle
              + " of "
              + sessions
              + " turns ended; "
              + expected.size()
              + " effects were lost, and "
              + again.size()
              + " came again");
    }
  }

  private static List<String> keys(Stream<Sent> deliveries) {
    return deliveries.map(sent -> sent.effect.key()).sorted().toList();
  }
}
