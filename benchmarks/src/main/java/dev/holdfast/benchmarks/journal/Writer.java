package dev.holdfast.benchmarks.journal;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.persistence.typed.PersistenceId;
import org.apache.pekko.persistence.typed.RecoveryCompleted;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.Effect;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.SignalHandler;

/** Persists events one at a time, each once the last is acknowledged. Its state is their count. */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class Writer extends EventSourcedBehavior<Writer.Write, byte[], Long> {
  static final int EVENT_BYTES = 400;

  /** A writer whose id begins so tags its events with that id. */
  static final String TAGGED = "tagged-";

  /** Persists {@code commits} times {@code perCommit} events, then answers with the count. */
  record Write(int commits, int perCommit, CompletableFuture<Long> done) {}

  private final ActorRef<Write> self;
  private final CompletableFuture<Long> recovered;

  Writer(String id, ActorRef<Write> self, CompletableFuture<Long> recovered) {
    super(PersistenceId.ofUniqueId(id));
    this.self = self;
    this.recovered = recovered;
  }

  @Override
  public Long emptyState() {
    return 0L;
  }

  @Override
  public CommandHandler<Write, byte[], Long> commandHandler() {
    return (state, write) ->
        Effect()
            .persist(events(write.perCommit))
            .thenRun((Long count) -> {
              if (write.commits == 1) {
                write.done.complete(count);
              } else {
                self.tell(new Write(write.commits - 1, write.perCommit, write.done));
              }
            });
  }

  @Override
  public EventHandler<Long, byte[]> eventHandler() {
    return (count, event) -> count + event.length / EVENT_BYTES;
  }

  @Override
  public SignalHandler<Long> signalHandler() {
    return newSignalHandlerBuilder()
        .onSignal(RecoveryCompleted.instance(), recovered::complete)
        .build();
  }

  @Override
  public Set<String> tagsFor(byte[] event) {
    return persistenceId().id().startsWith(TAGGED) ? Set.of(persistenceId().id()) : Set.of();
  }

  /** Random, so that no database can compress them. */
  private static List<byte[]> events(int count) {
    List<byte[]> events = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      ByteBuffer event = ByteBuffer.allocate(EVENT_BYTES);
      while (event.hasRemaining()) {
        event.putLong(ThreadLocalRandom.current().nextLong());
      }
      events.add(event.array());
    }
    return events;
  }
}
