package dev.holdfast.benchmarks.breadth;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.persistence.typed.PersistenceId;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.RetentionCriteria;
import org.apache.pekko.persistence.typed.javadsl.SignalHandler;

/**
 * Stores each batch of messages as tagged events, and stops at an empty one. Its state is their
 * count.
 */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class Log extends EventSourcedBehavior<List<JsonNode>, String, Long> {
  static final String TAG = "message";

  private static final int BATCH = 4;
  private static final int SNAPSHOT_EVERY = 20;

  private final boolean retain;
  private final CompletableFuture<Long> count = new CompletableFuture<>();

  private Log(String id, boolean retain) {
    super(PersistenceId.ofUniqueId(id));
    this.retain = retain;
  }

  /**
   * Recovers the stream, appends to it, and answers its length. With {@code retain}, snapshots
   * replace old events.
   */
  static CompletableFuture<Long> run(
      ActorSystem system, String id, List<JsonNode> messages, boolean retain) {
    Log log = new Log(id, retain);
    ActorRef<List<JsonNode>> actor = Adapter.spawnAnonymous(system, log);
    for (int i = 0; i < messages.size(); i += BATCH) {
      actor.tell(messages.subList(i, Math.min(messages.size(), i + BATCH)));
    }
    actor.tell(List.of());
    return log.count.orTimeout(5, TimeUnit.MINUTES);
  }

  @Override
  public Long emptyState() {
    return 0L;
  }

  @Override
  public CommandHandler<List<JsonNode>, String, Long> commandHandler() {
    return (state, batch) ->
        batch.isEmpty()
            ? Effect().stop()
            : Effect().persist(batch.stream().map(JsonNode::toString).toList());
  }

  @Override
  public EventHandler<Long, String> eventHandler() {
    return (state, event) -> state + 1;
  }

  @Override
  public Set<String> tagsFor(String event) {
    return Set.of(TAG);
  }

  @Override
  public RetentionCriteria retentionCriteria() {
    return retain
        ? RetentionCriteria.snapshotEvery(SNAPSHOT_EVERY, 2).withDeleteEventsOnSnapshot()
        : RetentionCriteria.disabled();
  }

  @Override
  public SignalHandler<Long> signalHandler() {
    return newSignalHandlerBuilder()
        .onSignal(PostStop.instance(), state -> count.complete(state))
        .build();
  }
}
