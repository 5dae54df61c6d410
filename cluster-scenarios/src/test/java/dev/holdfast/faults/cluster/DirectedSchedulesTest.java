package dev.holdfast.faults.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.faults.cluster.checker.Judgement;
import dev.holdfast.faults.cluster.checker.Violation.Property;
import dev.holdfast.faults.cluster.faults.Freeze;
import dev.holdfast.faults.cluster.faults.Harm;
import dev.holdfast.faults.cluster.history.Observation.Asked;
import dev.holdfast.faults.cluster.history.Observation.Injected;
import dev.holdfast.faults.cluster.history.Observation.Seen;
import dev.holdfast.faults.cluster.history.Redelivery;
import dev.holdfast.faults.cluster.node.Moment;
import dev.holdfast.faults.cluster.node.NodeMain;
import dev.holdfast.faults.cluster.node.NodeProcess;
import dev.holdfast.faults.cluster.node.ScenarioAgent;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.persistence.concurrent.Waiting;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * Each schedule is valid on production nodes, and invalid on nodes that lack the protection that it
 * aims at.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@SuppressWarnings("try") // A freeze lasts as long as its block.
@EnabledIfSystemProperty(named = "holdfast.tier", matches = ".+")
class DirectedSchedulesTest {
  private static final String LOST = "lost";
  private static final String UNSCRUBBED =
      "holdfast.scrubber.enabled = off, holdfast.mirror.compare-interval = 1h";

  private interface Schedule {
    void play(ScenarioCluster cluster, Class<?> main) throws IOException;
  }

  private Servers servers;

  @BeforeAll
  void start() {
    servers = Servers.forAskedTier();
  }

  @AfterAll
  void stop() {
    if (servers != null) {
      servers.close();
    }
  }

  @Test
  void theHeadCheckStopsAStaleOwnerFromAppendingOverALostTail() throws IOException {
    Trial unprotected =
        compare(
            BrokenNodes.NoHeadCheck.class,
            Property.VISIBLE,
            (cluster, main) -> {
              // Each is a cluster of its own, so the first never learns that it has been replaced.
              NodeProcess stale = cluster.startCluster(1, main, UNSCRUBBED, false).get(0);
              NodeProcess owner = cluster.startCluster(1, NodeMain.class, UNSCRUBBED, false).get(0);
              turn(cluster, stale, LOST, "1");
              long shared = cluster.damages().awaitMirror(LOST);
              turn(cluster, owner, LOST, "2");
              long last = cluster.damages().awaitMirror(LOST);
              long from = cluster.recorder().now();
              boolean appended;
              // With the mirror away nothing can put the tail back, or testify to it, before the
              // append.
              try (Freeze frozen = Freeze.of(servers.mirror.process())) {
                cluster
                    .damages()
                    .harm(
                        LOST,
                        last,
                        "REMOVE_TAIL",
                        faults ->
                            faults.delete(
                                LongStream.rangeClosed(shared + 1, last)
                                    .mapToObj(sequence ->
                                        Row.event(ScenarioAgent.id(LOST).streamId(), sequence))
                                    .toArray(Row[]::new)));
                appended = cluster.clients().ask(stale, LOST, "3", Redelivery.SEND_AGAIN).join();
                cluster.damages().observeRepair();
                cluster.clients().read(stale, LOST).join();
              }
              cluster
                  .recorder()
                  .add(new Injected(from, cluster.recorder().now(), "TWO_OWNERS", "node 0"));
              if (!appended) {
                turn(cluster, stale, LOST, "3");
                read(cluster, owner, LOST);
              }
            });

    assertThat(unprotected.history().acknowledged())
        .extracting(Asked::turn)
        .containsExactly(1L, 2L, 2L);
  }

  @Test
  void theReadConfirmationStopsAStaleOwnerFromAnswering() throws IOException {
    Trial unprotected =
        compare(
            BrokenNodes.NoReadConfirmation.class,
            Property.VISIBLE,
            (cluster, main) -> {
              NodeProcess stale =
                  cluster.startCluster(1, main, "holdfast.repair.enabled = off", false).get(0);
              NodeProcess owner = cluster.startCluster(1, NodeMain.class, "", false).get(0);
              turn(cluster, stale, "shared", "1");
              turn(cluster, owner, LOST, "1");
              holdARepair(cluster);
              long from = cluster.recorder().now();
              turn(cluster, owner, "shared", "2");
              read(cluster, stale, "shared");
              cluster.damages().observeRepair();
              cluster
                  .recorder()
                  .add(new Injected(from, cluster.recorder().now(), "TWO_OWNERS", "node 0"));
              cluster.release(owner);
              Waiting.until("the repair", cluster.damages()::allRestored);
            });

    assertThat(unprotected.history().answeredReads())
        .extracting(Seen::ended)
        .containsExactly(List.of("1"));
  }

  @Test
  void theCompareAndSetStopsAThawedSupervisorFromWritingASecondReceipt() throws IOException {
    Trial unprotected =
        compare(
            BrokenNodes.NoCompareAndSet.class,
            Property.REPAIRED_ONCE,
            (cluster, main) -> {
              List<NodeProcess> nodes = cluster.startCluster(3, main, "", false);
              turn(cluster, nodes.get(0), LOST, "1");
              NodeProcess supervisor = holdARepair(cluster);
              try (Freeze frozen = Freeze.of(supervisor.process())) {
                long from = cluster.recorder().now();
                cluster.damages().observeRepair();
                Waiting.until("its successor's repair", cluster.damages()::allRestored);
                cluster
                    .recorder()
                    .add(
                        new Injected(
                            from,
                            cluster.recorder().now(),
                            "LONG_FREEZE",
                            "node " + supervisor.index()));
                cluster.release(supervisor);
              }
              Waiting.until(
                  "the thawed node to learn that it was removed", () -> !supervisor.isRunning());
              read(cluster, cluster.nodes().running().get(0), LOST);
            });

    assertThat(unprotected.history().repairs()).hasSize(2);
  }

  private Trial compare(Class<?> broken, Property property, Schedule schedule) throws IOException {
    Trial sound = run(broken.getSimpleName() + "-control", NodeMain.class, schedule);
    assertThat(sound.judgement().validity()).as("%s", sound).isEqualTo(Judgement.Validity.VALID);

    Trial unprotected = run(broken.getSimpleName(), broken, schedule);
    assertThat(unprotected.judgement().broken()).as("%s", unprotected).contains(property);
    return unprotected;
  }

  private Trial run(String name, Class<?> main, Schedule schedule) throws IOException {
    try (ScenarioCluster cluster =
        new ScenarioCluster(servers.primary, servers.mirror, Servers.OUTPUT.resolve(name))) {
      schedule.play(cluster, main);
      Trial trial = cluster.finish(name);
      System.out.println(trial);
      return trial;
    }
  }

  private static NodeProcess holdARepair(ScenarioCluster cluster) {
    long copied = cluster.damages().awaitMirror(LOST);
    cluster.arm(Moment.REPAIR_PLANNED);
    cluster.damages().harm(LOST, copied, Harm.REMOVE, new Random(1));
    return cluster.awaitHold(Moment.REPAIR_PLANNED).node();
  }

  private static void turn(
      ScenarioCluster cluster, NodeProcess node, String session, String requestId) {
    Clients.insist(
        "turn " + requestId,
        () -> cluster.clients().ask(node, session, requestId, Redelivery.SEND_AGAIN));
  }

  private static void read(ScenarioCluster cluster, NodeProcess node, String session) {
    Clients.insist("a read", () -> cluster.clients().read(node, session));
  }
}
