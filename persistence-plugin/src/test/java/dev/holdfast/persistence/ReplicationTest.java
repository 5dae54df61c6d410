package dev.holdfast.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestNode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.persistence.typed.ReplicaId;
import org.apache.pekko.persistence.typed.ReplicationId;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.apache.pekko.persistence.typed.javadsl.ReplicatedEventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.ReplicatedEventSourcing;
import org.apache.pekko.persistence.typed.javadsl.ReplicationContext;
import org.apache.pekko.persistence.typed.javadsl.RetentionCriteria;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Pekko's replicated event sourcing, with snapshots. */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
class ReplicationTest {
  private static final Set<ReplicaId> REPLICAS =
      Set.of(new ReplicaId("a"), new ReplicaId("b"), new ReplicaId("c"));
  private static final int ENTITIES = 50;
  private static final int EVENTS = 10;

  @TempDir Path folder;
  private final Map<String, Integer> counts = new ConcurrentHashMap<>();

  private final class Counter extends ReplicatedEventSourcedBehavior<String, String, Integer> {
    Counter(ReplicationContext context) {
      super(context);
    }

    @Override
    public Integer emptyState() {
      return 0;
    }

    @Override
    public CommandHandler<String, String, Integer> commandHandler() {
      return (count, command) -> Effect().persist(command);
    }

    @Override
    public EventHandler<Integer, String> eventHandler() {
      return (count, event) -> {
        counts.put(persistenceId().id(), count + 1);
        return count + 1;
      };
    }

    @Override
    public RetentionCriteria retentionCriteria() {
      return RetentionCriteria.snapshotEvery(4, 2);
    }
  }

  @OnEachBackend
  @Tag("long")
  void everyReplicaGetsEveryEvent(Backend backend) {
    try (TestNode node =
        TestNode.on(backend.create(folder), "holdfast.read-journal.refresh-interval = 200ms")) {
      for (int entity = 0; entity < ENTITIES; entity++) {
        for (ReplicaId replica : REPLICAS) {
          ActorRef<String> counter =
              Adapter.spawnAnonymous(
                  node.system(),
                  ReplicatedEventSourcing.commonJournalConfig(
                      new ReplicationId("counter", "e" + entity, replica),
                      REPLICAS,
                      HoldfastPlugin.READ_JOURNAL,
                      Counter::new));
          IntStream.range(0, EVENTS).forEach(event -> counter.tell("add"));
        }
      }
      await()
          .atMost(Duration.ofSeconds(150))
          .untilAsserted(() ->
              assertThat(
                      counts.values().stream()
                          .filter(count -> count == EVENTS * REPLICAS.size())
                          .count())
                  .isEqualTo((long) ENTITIES * REPLICAS.size()));
    }
  }
}
