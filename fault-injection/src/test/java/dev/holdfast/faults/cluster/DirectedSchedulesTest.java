package dev.holdfast.faults.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.faults.cluster.checker.Judgement;
import dev.holdfast.faults.cluster.checker.Violation.Property;
import dev.holdfast.faults.cluster.faults.Freeze;
import dev.holdfast.faults.cluster.faults.Harm;
import dev.holdfast.faults.cluster.faults.Patience;
import dev.holdfast.faults.cluster.history.Observation.Asked;
import dev.holdfast.faults.cluster.history.Observation.Injected;
import dev.holdfast.faults.cluster.history.Observation.Seen;
import dev.holdfast.faults.cluster.history.Redelivery;
import dev.holdfast.faults.cluster.node.Clerk;
import dev.holdfast.faults.cluster.node.Moment;
import dev.holdfast.faults.cluster.node.NodeMain;
import dev.holdfast.faults.cluster.node.NodeProcess;
import dev.holdfast.faults.storage.Row;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * Each schedule is valid on production nodes, and invalid on nodes that lack the protection that it
 * aims at.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@SuppressWarnings("try") // A freeze lasts as long as its block.
class DirectedSchedulesTest {
  private static final String LOST = "lost";
  private static final String UNSCRUBBED =
      "holdfast.scrubber.enabled = off, holdfast.mirror.compare-interval = 1h";

  private interface Schedule {
    void play(Bench bench, Class<?> main) throws IOException;
  }

  private Servers servers;

  @BeforeAll
  void start() {
    servers = Servers.forTier(Tier.LONG);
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
            (bench, main) -> {
              // Each is a cluster of its own, so the first never learns that it has been replaced.
              NodeProcess stale = bench.startCluster(1, main, UNSCRUBBED, false).get(0);
              NodeProcess owner = bench.startCluster(1, NodeMain.class, UNSCRUBBED, false).get(0);
              turn(bench, stale, LOST, "1");
              long shared = bench.damages().awaitMirror(LOST);
              turn(bench, owner, LOST, "2");
              long last = bench.damages().awaitMirror(LOST);
              long from = bench.recorder().now();
              boolean appended;
              // With the mirror away nothing can put the tail back, or testify to it, before the
              // append.
              try (Freeze frozen = Freeze.of(servers.mirror.process())) {
                bench
                    .damages()
                    .harm(
                        LOST,
                        last,
                        "REMOVE_TAIL",
                        faults ->
                            faults.delete(
                                LongStream.rangeClosed(shared + 1, last)
                                    .mapToObj(
                                        sequence -> Row.event(Clerk.id(LOST).streamId(), sequence))
                                    .toArray(Row[]::new)));
                appended = bench.clients().ask(stale, LOST, "3", Redelivery.SEND_AGAIN).join();
                bench.damages().witnessRepair();
                bench.clients().read(stale, LOST).join();
              }
              bench
                  .recorder()
                  .add(new Injected(from, bench.recorder().now(), "TWO_OWNERS", "node 0"));
              if (!appended) {
                turn(bench, stale, LOST, "3");
                read(bench, owner, LOST);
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
            (bench, main) -> {
              NodeProcess stale =
                  bench.startCluster(1, main, "holdfast.repair.enabled = off", false).get(0);
              NodeProcess owner = bench.startCluster(1, NodeMain.class, "", false).get(0);
              turn(bench, stale, "shared", "1");
              turn(bench, owner, LOST, "1");
              holdARepair(bench);
              long from = bench.recorder().now();
              turn(bench, owner, "shared", "2");
              read(bench, stale, "shared");
              bench.damages().witnessRepair();
              bench
                  .recorder()
                  .add(new Injected(from, bench.recorder().now(), "TWO_OWNERS", "node 0"));
              bench.release(owner);
              Patience.until("the repair", bench.damages()::allRestored);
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
            (bench, main) -> {
              List<NodeProcess> nodes = bench.startCluster(3, main, "", false);
              turn(bench, nodes.get(0), LOST, "1");
              NodeProcess supervisor = holdARepair(bench);
              try (Freeze frozen = Freeze.of(supervisor.process())) {
                long from = bench.recorder().now();
                bench.damages().witnessRepair();
                Patience.until("its successor's repair", bench.damages()::allRestored);
                bench
                    .recorder()
                    .add(
                        new Injected(
                            from,
                            bench.recorder().now(),
                            "LONG_FREEZE",
                            "node " + supervisor.index()));
                bench.release(supervisor);
              }
              Patience.until(
                  "the thawed node to learn that it was removed", () -> !supervisor.isRunning());
              read(bench, bench.nodes().running().get(0), LOST);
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
    try (Bench bench = new Bench(servers.primary, servers.mirror, Servers.OUTPUT.resolve(name))) {
      schedule.play(bench, main);
      Trial trial = bench.finish(name);
      System.out.println(trial);
      return trial;
    }
  }

  private static NodeProcess holdARepair(Bench bench) {
    long copied = bench.damages().awaitMirror(LOST);
    bench.arm(Moment.REPAIR_PLANNED);
    bench.damages().harm(LOST, copied, Harm.REMOVE, new Random(1));
    return bench.awaitHold(Moment.REPAIR_PLANNED).node();
  }

  private static void turn(Bench bench, NodeProcess node, String session, String requestId) {
    Clients.insist(
        "turn " + requestId,
        () -> bench.clients().ask(node, session, requestId, Redelivery.SEND_AGAIN));
  }

  private static void read(Bench bench, NodeProcess node, String session) {
    Clients.insist("a read", () -> bench.clients().read(node, session));
  }
}
