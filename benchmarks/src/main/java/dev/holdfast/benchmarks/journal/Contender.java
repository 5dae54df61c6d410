package dev.holdfast.benchmarks.journal;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.benchmarks.Comparison;
import dev.holdfast.persistence.HoldfastPlugin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.persistence.jdbc.query.javadsl.JdbcReadJournal;
import org.apache.pekko.persistence.query.Offset;
import org.apache.pekko.persistence.query.PersistenceQuery;
import org.apache.pekko.stream.javadsl.Sink;

/**
 * An actor system on one plugin, and the workloads. Each checks the count that its actors reach.
 */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class Contender implements AutoCloseable {
  private static final long TIMEOUT_MINUTES = 5;

  private final ActorSystem system;
  private final List<ActorRef<Writer.Write>> running = new ArrayList<>();

  Contender(Config config) {
    system = ActorSystem.create("benchmark", ConfigFactory.load(config));
  }

  /** Events per second, written to the new streams {@code name-0} and so on. */
  double write(String name, int streams, int commits, int perCommit) {
    start(name, streams, 0);
    long each = (long) commits * perCommit;
    double rate =
        Comparison.rate(
            streams * each,
            () -> {
              List<CompletableFuture<Long>> counts = new ArrayList<>();
              for (ActorRef<Writer.Write> writer : running) {
                CompletableFuture<Long> count = new CompletableFuture<>();
                writer.tell(new Writer.Write(commits, perCommit, count));
                counts.add(count);
              }
              expect(counts, each);
            });
    stop();
    return rate;
  }

  /** Streams per second, from spawning their actors to the last recovery. */
  double recover(String name, int streams, long eventsEach) {
    double rate = Comparison.rate(streams, () -> start(name, streams, eventsEach));
    stop();
    return rate;
  }

  /**
   * From starting a live query for a tag that is new, to the first of its thousand stored events.
   */
  double millisToFirstTagged() {
    String tag = Writer.TAGGED + UUID.randomUUID();
    write(tag, 1, 10, 100);
    long start = System.nanoTime();
    PersistenceQuery.get(system)
        .getReadJournalFor(JdbcReadJournal.class, HoldfastPlugin.READ_JOURNAL)
        .eventsByTag(tag + "-0", Offset.noOffset())
        .runWith(Sink.head(), system)
        .toCompletableFuture()
        .join();
    return (System.nanoTime() - start) / 1e6;
  }

  private void start(String name, int streams, long eventsEach) {
    List<CompletableFuture<Long>> counts = new ArrayList<>();
    for (int i = 0; i < streams; i++) {
      String id = name + "-" + i;
      CompletableFuture<Long> count = new CompletableFuture<>();
      counts.add(count);
      running.add(
          Adapter.spawnAnonymous(
              system,
              Behaviors.<Writer.Write>setup(context -> new Writer(id, context.getSelf(), count))));
    }
    expect(counts, eventsEach);
  }

  /** Waits, so that the other contender's round does not pay for it. */
  private void stop() {
    running.stream()
        .map(writer ->
            org.apache.pekko.pattern.Patterns.gracefulStop(
                Adapter.toClassic(writer), Duration.ofMinutes(TIMEOUT_MINUTES)))
        .toList()
        .forEach(stopped -> stopped.toCompletableFuture().join());
    running.clear();
  }

  private static void expect(List<CompletableFuture<Long>> counts, long expected) {
    CompletableFuture.allOf(counts.toArray(CompletableFuture<?>[]::new))
        .orTimeout(TIMEOUT_MINUTES, TimeUnit.MINUTES)
        .join();
    for (CompletableFuture<Long> count : counts) {
      if (count.join() != expected) {
        throw new IllegalStateException(
            "A stream has " + count.join() + " events, not " + expected);
      }
    }
  }

  @Override
  public void close() {
    system.terminate();
    system.getWhenTerminated().toCompletableFuture().join();
  }
}
