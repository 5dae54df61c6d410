package dev.holdfast.faults.cluster;

import dev.holdfast.faults.cluster.faults.DatabaseServer;
import dev.holdfast.faults.cluster.faults.Freeze;
import dev.holdfast.faults.cluster.faults.Partition;
import dev.holdfast.faults.cluster.faults.Patience;
import dev.holdfast.faults.cluster.history.Observation.Injected;
import dev.holdfast.faults.cluster.node.NodeProcess;
import dev.holdfast.faults.cluster.node.Order;
import java.time.Duration;
import java.util.List;

/**
 * Puts a plan's fault on a node that is held, keeps it there for as long as the plan means, and
 * heals it.
 */
final class Nemesis {
  private static final Duration SHORT = Duration.ofSeconds(2);
  private static final int TURNS_WHILE_SPLIT = 40;

  private final Bench bench;
  private final NodeProcess target;
  private final List<NodeProcess> others;

  Nemesis(Bench bench, NodeProcess target) {
    this.bench = bench;
    this.target = target;
    this.others = bench.nodes().running().stream().filter(node -> !node.equals(target)).toList();
  }

  @SuppressWarnings("try") // A fault lasts as long as its block.
  void strike(Plan.Fault fault, DatabaseServer primary, DatabaseServer mirror) {
    bench.suspect(target);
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
              fault == Plan.Fault.LONG_FREEZE ? this::awaitTakeover : () -> Patience.pause(SHORT));
          // It finds this waiting when it thaws, and goes on before it can learn what has happened.
          bench.release(target);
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
                    Patience.until(
                        "the isolated node to notice",
                        () ->
                            others.stream().anyMatch(node -> target.hasSeen(node, "Unreachable")));
                    bench.release(target);
                    awaitTakeover();
                  });
        }
      }
      case DATABASE_RESTART -> {
        long from = bench.recorder().now();
        long before = primary.process().pid();
        primary.crashAndRestart();
        if (primary.process().pid() == before) {
          throw new IllegalStateException("The database did not restart");
        }
        bench.damages().witnessRepair();
        record(from, fault);
      }
      case MIRROR_FREEZE -> {
        try (Freeze frozen = Freeze.of(mirror.process())) {
          during(
              fault,
              () -> {
                bench.release(target);
                Patience.pause(SHORT);
                bench.clients().awaitMoreTurns(10);
              });
        }
      }
    }
    bench.nodes().running().forEach(bench::release);
  }

  /** The nodes that are still members. */
  List<NodeProcess> survivors() {
    return isRemoved() ? others : bench.nodes().all();
  }

  private void during(Plan.Fault fault, Runnable work) {
    long from = bench.recorder().now();
    try {
      bench.damages().witnessRepair();
      others.forEach(bench::release);
      work.run();
    } finally {
      record(from, fault);
    }
  }

  private void record(long from, Plan.Fault fault) {
    bench
        .recorder()
        .add(
            new Injected(
                from, bench.recorder().now(), fault.name(), "node " + target.index() + " held"));
  }

  private void splitBrain() {
    Patience.until(
        "the others to notice",
        () -> others.stream().allMatch(node -> node.hasSeen(target, "Unreachable")));
    others.get(0).send(new Order.Down(target.port()));
    awaitTakeover();
    bench.release(target);
    bench.clients().awaitMoreTurns(TURNS_WHILE_SPLIT);
    if (!target.isRunning()) {
      throw new IllegalStateException("The isolated node did not stay alive");
    }
  }

  private void awaitTakeover() {
    Patience.until("node " + target.index() + " to be removed", this::isRemoved);
    Patience.until("the others to repair the damage", bench.damages()::allRestored);
    bench.clients().awaitMoreTurns(10);
  }

  private boolean isRemoved() {
    return others.stream().allMatch(node -> node.hasSeen(target, "Removed"));
  }
}
