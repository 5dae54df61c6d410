package dev.holdfast.persistence.internal.supervisor;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.persistence.internal.mirror.Mirror;
import dev.holdfast.persistence.internal.repair.Repairer;
import dev.holdfast.persistence.internal.repair.Source;
import dev.holdfast.persistence.internal.repair.StoreAudit;
import dev.holdfast.persistence.internal.repair.TableRepair;
import dev.holdfast.persistence.internal.store.LedgerStore;
import dev.holdfast.persistence.internal.supervisor.Supervisor.Chore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.Props;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.cluster.ClusterEvent;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.cluster.typed.ClusterSingleton;
import org.apache.pekko.cluster.typed.SingletonActor;
import org.apache.pekko.cluster.typed.Subscribe;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives the supervisor its chores and starts it: as a singleton in a cluster, otherwise as a plain
 * actor.
 */
public final class Supervision {
  private static final Logger LOG = LoggerFactory.getLogger(Supervision.class);
  private static final String NAME = "holdfast-supervisor";
  private static final int REPAIRS_PER_RUN = 16;

  private Supervision() {}

  /** {@code onSecondNode} runs if the cluster ever has another member. */
  public static void start(
      ExtendedActorSystem classic,
      LedgerStore store,
      Config config,
      Executor threads,
      Runnable onSecondNode) {
    ActorSystem<Void> system = Adapter.toTyped(classic);
    boolean clustered = classic.settings().HasCluster();
    if (clustered) {
      system.systemActorOf(watchMembers(onSecondNode), "holdfast-members", Props.empty());
    }
    if (!config.getBoolean("repair.enabled")) {
      return;
    }
    Behavior<Supervisor.Message> supervisor =
        Supervisor.create(() -> chores(store, config), threads);
    if (clustered) {
      ClusterSingleton.get(system).init(SingletonActor.of(supervisor, NAME));
    } else {
      system.systemActorOf(supervisor, NAME, Props.empty());
    }
  }

  private static List<Chore> chores(LedgerStore store, Config config) {
    Duration poll = config.getDuration("repair.poll-interval");
    Mirror mirror = store.mirror();
    List<Chore> chores =
        new ArrayList<>(repairs("", () -> store.repairer(null), poll, mirror::changed));
    chores.add(new Chore("rewriting of compressed rows", new Decompression(store::ledger)::step));
    if (mirror.isConfigured()) {
      List<Source> primary = List.of(Source.of("primary", store.ledger()));
      chores.addAll(
          repairs(
              "mirror's ",
              () -> new Repairer(mirror.inspector(), primary, (id, sequence) -> Optional.empty()),
              poll,
              mirror::changed));
      chores.add(
          new Chore(
              "rewriting of the mirror's compressed rows",
              new Decompression(() -> mirror.inspector().ledger())::step));
      chores.add(
          new Chore(
              "comparison with the mirror",
              () -> {
                mirror.comparison().reconcile();
                return config.getDuration("mirror.compare-interval");
              }));
    }
    if (config.getBoolean("scrubber.enabled")) {
      Scrubber.Pace pace =
          new Scrubber.Pace(
              config.getInt("scrubber.records-per-second"),
              config.getBytes("scrubber.bytes-per-second"),
              config.getDuration("scrubber.pause"));
      chores.add(new Chore("scrubber", new Scrubber(store::inspector, pace)::step));
      if (mirror.isConfigured()) {
        chores.add(new Chore("mirror's scrubber", new Scrubber(mirror::inspector, pace)::step));
      }
    }
    return chores;
  }

  private static List<Chore> repairs(
      String whose, Supplier<Repairer> opener, Duration poll, Consumer<String> onRepaired) {
    AtomicReference<@Nullable Repairer> opened = new AtomicReference<>();
    Supplier<Repairer> repairer =
        () -> requireNonNull(opened.updateAndGet(known -> known == null ? opener.get() : known));
    return List.of(
        new Chore(whose + "repair", () -> repairDue(repairer.get(), poll, onRepaired)),
        new Chore(whose + "repair of tables", () -> repairIfSuspect(repairer.get(), poll)));
  }

  /** Nothing says which streams had rows in a bad page, so the whole store is audited. */
  private static Duration repairIfSuspect(Repairer repairer, Duration poll) {
    AtomicBoolean suspect = repairer.inspector().ledger().database().suspect();
    // Cleared first, so that damage which is met during the audit leads to another.
    if (!suspect.getAndSet(false)) {
      return poll;
    }
    long started = System.nanoTime();
    boolean stays = true;
    try {
      stays =
          new StoreAudit(repairer.inspector())
              .repair(repairer, false, checked -> {}).stream()
                  .anyMatch(receipt ->
                      receipt.owner().equals(TableRepair.OWNER)
                          && receipt.outcome() == Outcome.UNREPAIRED);
    } finally {
      if (stays) {
        suspect.set(true);
      }
    }
    Duration took = Duration.ofNanos(System.nanoTime() - started);
    return stays ? took.multipliedBy(10).plusSeconds(5) : poll.plus(took);
  }

  private static Duration repairDue(Repairer repairer, Duration poll, Consumer<String> onRepaired) {
    List<String> due = repairer.due(REPAIRS_PER_RUN);
    for (String streamId : due) {
      try {
        if (repairer.repair(streamId).stream()
            .anyMatch(receipt -> receipt.outcome() != Outcome.UNREPAIRED)) {
          onRepaired.accept(streamId);
        }
      } catch (RuntimeException e) {
        LOG.warn("A repair failed, and will be tried again: {}", e.toString());
        repairer.postpone(streamId);
      }
    }
    return due.size() == REPAIRS_PER_RUN ? Duration.ZERO : poll;
  }

  private static Behavior<ClusterEvent.MemberUp> watchMembers(Runnable onSecondNode) {
    return Behaviors.setup(context -> {
      Cluster cluster = Cluster.get(context.getSystem());
      cluster
          .subscriptions()
          .tell(Subscribe.create(context.getSelf(), ClusterEvent.MemberUp.class));
      return Behaviors.receiveMessage(up -> {
        if (!up.member().uniqueAddress().equals(cluster.selfMember().uniqueAddress())) {
          onSecondNode.run();
        }
        return Behaviors.same();
      });
    });
  }
}
