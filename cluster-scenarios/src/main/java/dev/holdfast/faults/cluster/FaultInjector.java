package dev.holdfast.faults.cluster;

import dev.holdfast.faults.cluster.faults.DatabaseServer;
import dev.holdfast.faults.cluster.faults.Freeze;
import dev.holdfast.faults.cluster.faults.Partition;
import dev.holdfast.faults.cluster.history.Observation.Injected;
import dev.holdfast.faults.cluster.node.NodeProcess;
import dev.holdfast.faults.cluster.node.Order;
import dev.holdfast.persistence.concurrent.Waiting;
import java.time.Duration;
import java.util.List;

/**
 * Puts a plan's fault on a node that is held, keeps it there for as long as the plan means, and
 * heals it.
 */
final class FaultInjector {
  private static final Duration SHORT = Duration.ofSeconds(2);
  private static final int TURNS_WHILE_SPLIT = 40;

  private final ScenarioCluster cluster;
  private final NodeProcess target;
  private final List<NodeProcess> others;

  FaultInjector(ScenarioCluster cluster, NodeProcess target) {
    this.cluster = cluster;
    this.target = target;
    this.others = cluster.nodes().running().stream().filter(node -> !node.equals(target)).toList();
  }

  @SuppressWarnings("try") // A fault lasts as long as its block.
  void strike(Plan.Fault fault, DatabaseServer primary, DatabaseServer mirror) {
    cluster.suspect(target);
    switch (fault) {
      case NONE -> {}
      case KILL -> {
        target.kill();
        during(fault, this::awaitTakeover);
      }
      case SHORT_FREEZE, LONG_FREEZE -> {
        try (Freeze frozen = Freeze.of(target.process())) {
          during(
              fault,
              fault == Plan.Fault.LONG_FREEZE ? this::awaitTakeover : () -> Waiting.pause(SHORT));
          // It finds this waiting when it thaws, and goes on before it can learn what has happened.
          cluster.release(target);
        }
      }
      case PARTITION, SPLIT_BRAIN -> {
        try (Partition partition =
            Partition.between(target.host(), others.stream().map(NodeProcess::host).toList())) {
          during(
              fault,
              fault == Plan.Fault.SPLIT_BRAIN
                  ? this::splitBrain
                  : () -> {
                    Waiting.until(
                        "the isolated node to notice",
                        () ->
                            others.stream().anyMatch(node -> target.hasSeen(node, "Unreachable")));
                    cluster.release(target);
                    awaitTakeover();
                  });
        }
      }
      case DATABASE_RESTART -> {
        long from = cluster.recorder().now();
        long before = primary.process().pid();
        primary.crashAndRestart();
        if (primary.process().pid() == before) {
          throw new IllegalStateException("The database did not restart");
        }
        cluster.damages().observeRepair();
        record(from, fault);
      }
      case MIRROR_FREEZE -> {
        try (Freeze frozen = Freeze.of(mirror.process())) {
          during(
              fault,
              () -> {
                cluster.release(target);
                Waiting.pause(SHORT);
                cluster.clients().awaitMoreTurns(10);
              });
        }
      }
    }
    cluster.nodes().running().forEach(cluster::release);
  }

  /** The nodes that are still members. */
  List<NodeProcess> survivors() {
    return isRemoved() ? others : cluster.nodes().all();
  }

  private void during(Plan.Fault fault, Runnable work) {
    long from = cluster.recorder().now();
    try {
      cluster.damages().observeRepair();
      others.forEach(cluster::release);
      work.run();
    } finally {
      record(from, fault);
    }
  }

  private void record(long from, Plan.Fault fault) {
    cluster
        .recorder()
        .add(
            new Injected(
                from, cluster.recorder().now(), fault.name(), "node " + target.index() + " held"));
  }

  private void splitBrain() {
    Waiting.until(
        "the others to notice",
        () -> others.stream().allMatch(node -> node.hasSeen(target, "Unreachable")));
    others.get(0).send(new Order.Down(target.port()));
    awaitTakeover();
    cluster.release(target);
    cluster.clients().awaitMoreTurns(TURNS_WHILE_SPLIT);
    if (!target.isRunning()) {
      throw new IllegalStateException("The isolated node did not stay alive");
    }
  }

  private void awaitTakeover() {
    Waiting.until("node " + target.index() + " to be removed", this::isRemoved);
    Waiting.until("the others to repair the damage", cluster.damages()::allRestored);
    cluster.clients().awaitMoreTurns(10);
  }

  private boolean isRemoved() {
    return others.stream().allMatch(node -> node.hasSeen(target, "Removed"));
  }
}
