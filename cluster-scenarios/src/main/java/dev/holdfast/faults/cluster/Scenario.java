package dev.holdfast.faults.cluster;

import dev.holdfast.faults.cluster.faults.DatabaseServer;
import dev.holdfast.faults.cluster.faults.Harm;
import dev.holdfast.faults.cluster.history.Redelivery;
import dev.holdfast.faults.cluster.node.Moment;
import dev.holdfast.faults.cluster.node.NodeMain;
import dev.holdfast.faults.cluster.node.NodeProcess;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.concurrent.Waiting;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Consistency over repair. Three nodes serve clients while their records are damaged, and a fault
 * lands in the middle of the repair. Finding and repairing the damage is left to the production
 * scrubber and supervisor.
 */
public final class Scenario {
  private static final List<String> BUSY =
      List.of("busy-0", "busy-1", "busy-2", "busy-3", "busy-4", "busy-5");

  /**
   * No client touches these between their first turns and the end, so only the scrubber can find
   * their damage.
   */
  private static final List<String> IDLE = List.of("idle-0", "idle-1", "idle-2");

  private static final List<Harm> HARMS = List.of(Harm.values());
  private static final int TURNS_AROUND_FAULT = 25;

  private final DatabaseServer primary;
  private final DatabaseServer mirror;
  private final Class<?> nodeMain;

  public Scenario(DatabaseServer primary, DatabaseServer mirror) {
    this(primary, mirror, NodeMain.class);
  }

  /** With nodes of another main class, which calls {@link NodeMain#serve}. */
  public Scenario(DatabaseServer primary, DatabaseServer mirror, Class<?> nodeMain) {
    this.primary = primary;
    this.mirror = mirror;
    this.nodeMain = nodeMain;
  }

  /** No node outlives this call, whatever happens in it. */
  public Trial run(Plan plan, Path folder) throws IOException {
    try (ScenarioCluster cluster = new ScenarioCluster(primary, mirror, folder)) {
      try {
        play(plan, cluster);
        return cluster.finish(plan.toString());
      } catch (IllegalStateException | StoreException e) {
        return cluster.abandon(plan.toString(), e);
      }
    }
  }

  private void play(Plan plan, ScenarioCluster cluster) throws IOException {
    Random random = new Random(new SplittableRandom(plan.seed()).nextLong());
    List<NodeProcess> nodes =
        cluster.startCluster(
            3,
            nodeMain,
            plan.fault().endsInDowning()
                ? ""
                : "pekko.cluster.split-brain-resolver.stable-after = 1h",
            plan.fault().dropsPackets());
    List<String> sessions = Stream.concat(BUSY.stream(), IDLE.stream()).toList();
    for (String session : sessions) {
      NodeProcess node = nodes.get(random.nextInt(nodes.size()));
      Clients.insist(
          "the first turn of " + session,
          () -> cluster.clients().ask(node, session, "first", Redelivery.SEND_AGAIN));
    }
    cluster.clients().start(cluster.nodes(), BUSY, random);
    cluster.clients().awaitMoreTurns(TURNS_AROUND_FAULT);

    List<String> unharmed = new ArrayList<>(BUSY);
    Collections.shuffle(unharmed, random);
    FaultInjector injector =
        new FaultInjector(cluster, aim(plan.moment(), cluster, unharmed, random));
    Map<String, Long> copied = mirrored(cluster, unharmed.get(0), IDLE.get(2));
    injector.strike(plan.fault(), primary, mirror);

    // Whoever supervises now must find and repair new damage as well.
    copied.forEach(
        (session, last) -> cluster.damages().harm(session, last, anyHarm(random), random));
    cluster.clients().awaitMoreTurns(TURNS_AROUND_FAULT);
    List<NodeProcess> survivors = injector.survivors();
    if (plan.fault() == Plan.Fault.SPLIT_BRAIN) {
      // Nothing is bound to tell it that it was removed.
      nodes.stream().filter(node -> !survivors.contains(node)).forEach(NodeProcess::kill);
    }
    if (cluster.settle(Waiting.LIMIT)) {
      for (NodeProcess node : survivors) {
        for (String session : sessions) {
          Clients.insist("a last read of " + session, () -> cluster.clients().read(node, session));
        }
      }
    }
  }

  /**
   * Damages three sessions, and returns the node that is held at {@code moment} while a repair is
   * outstanding.
   */
  private static NodeProcess aim(
      Moment moment, ScenarioCluster cluster, List<String> unharmed, Random random) {
    boolean effect = moment == Moment.EFFECT_UNSENT || moment == Moment.EFFECT_SENT;
    Moment supervisor =
        effect || moment == Moment.APPEND_UNCOMMITTED ? Moment.REPAIR_PLANNED : moment;
    String busy = unharmed.get(0);
    if (effect) {
      cluster.arm(moment);
      busy = cluster.awaitHold(moment).session();
    }
    unharmed.remove(busy);
    Map<String, Long> copied = mirrored(cluster, IDLE.get(0), IDLE.get(1), busy);
    cluster.arm(supervisor);
    // The first is a missing row, so that some repair needs the mirror.
    copied.forEach((session, last) ->
        cluster
            .damages()
            .harm(
                session,
                last,
                session.equals(IDLE.get(0)) ? Harm.REMOVE : anyHarm(random),
                random));
    cluster.awaitHold(supervisor);
    Waiting.until("the scrubber to find the damage", cluster.damages()::observeRepair);
    if (moment == Moment.APPEND_UNCOMMITTED) {
      cluster.arm(moment);
    }
    return cluster.awaitHold(moment).node();
  }

  private static Map<String, Long> mirrored(ScenarioCluster cluster, String... sessions) {
    Map<String, Long> copied = new LinkedHashMap<>();
    for (String session : sessions) {
      copied.put(session, cluster.damages().awaitMirror(session));
    }
    return copied;
  }

  private static Harm anyHarm(Random random) {
    return HARMS.get(random.nextInt(HARMS.size()));
  }
}
