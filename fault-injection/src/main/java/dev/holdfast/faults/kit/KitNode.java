package dev.holdfast.faults.kit;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.StoreSetup;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.HoldfastSetup;
import dev.holdfast.session.Operations;
import java.util.concurrent.CompletableFuture;

/** One life of a node: an actor system of its own, so that nothing in memory reaches the next. */
final class KitNode {
  private static final Config QUICK =
      ConfigFactory.parseString(
          """
          holdfast {
            sessions { sweep-interval = 10ms, ask-timeout = 50s, sharding.retry-interval = 10ms }
            repair.poll-interval = 20ms
            store.reader-threads = 2
          }
          pekko {
            actor.default-dispatcher.fork-join-executor.parallelism-min = 2
            cluster.periodic-tasks-initial-delay = 10ms
            cluster.leader-actions-interval = 20ms
            coordinated-shutdown { run-by-actor-system-terminate = off, run-by-jvm-shutdown-hook = off }
            remote.artery.advanced.shutdown-flush-timeout = 10ms
            loglevel = WARNING
          }
          """);

  final CrashSwitch crashSwitch;
  final EmbeddedHoldfast embedded;

  KitNode(ScratchStore store, CrashSwitch crashSwitch, Config config, HoldfastSetup setup) {
    this.crashSwitch = crashSwitch;
    this.embedded =
        EmbeddedHoldfast.start(
            config.withFallback(QUICK),
            setup,
            StoreSetup.dataSource(crashSwitch.wrap(store.dataSource())));
  }

  Operations operations() {
    return embedded.holdfast().operations();
  }

  /** Cuts the node off at once. What is left of it is gone when the result completes. */
  CompletableFuture<?> kill() {
    crashSwitch.cut();
    embedded.system().terminate();
    return embedded.system().getWhenTerminated().toCompletableFuture();
  }
}
