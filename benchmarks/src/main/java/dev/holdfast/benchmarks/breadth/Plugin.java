package dev.holdfast.benchmarks.breadth;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.benchmarks.Check;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.StockPlugin;
import dev.holdfast.persistence.testing.TestDatabase;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.persistence.jdbc.query.javadsl.JdbcReadJournal;
import org.apache.pekko.persistence.query.Offset;
import org.apache.pekko.persistence.query.PersistenceQuery;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;

/**
 * The plugin under a plain event-sourced actor, its queries, and adoption. A message is an event.
 */
final class Plugin {
  private Plugin() {}

  static void measure(Pass pass) throws Exception {
    Map<String, List<JsonNode>> streams =
        new LinkedHashMap<>(Map.of("long", pass.input.messages()));
    pass.input.conversations().forEach(messages -> streams.put("c" + streams.size(), messages));
    int events = pass.input.messages().size();
    within(
        pass.newDatabase().config(),
        system -> {
          pass.once("plugin persist", () -> write(system, streams, false));
          pass.repeated("plugin recover", () -> recover(system, streams));
          JdbcReadJournal queries =
              PersistenceQuery.get(system)
                  .getReadJournalFor(JdbcReadJournal.class, HoldfastPlugin.READ_JOURNAL);
          pass.repeated(
              "query ids", () -> count(system, queries.currentPersistenceIds(), streams.size()));
          pass.repeated(
              "query by-id",
              () ->
                  count(
                      system,
                      queries.currentEventsByPersistenceId("long", 0, Long.MAX_VALUE),
                      events));
          pass.repeated(
              "query live-by-id",
              () -> count(system, queries.eventsByPersistenceId("long", 0, events), events));
          pass.once(
              "query by-tag",
              () ->
                  count(
                      system,
                      queries.eventsByTag(Log.TAG, Offset.noOffset()).take(2L * events),
                      2 * events));
        });
    within(
        pass.newDatabase().config(),
        system -> {
          pass.once("plugin retention", () -> write(system, streams, true));
          pass.repeated("plugin snapshots", () -> recover(system, streams));
        });
    TestDatabase stock = pass.newDatabase();
    within(StockPlugin.install(stock), system -> write(system, streams, false));
    pass.once("cli adopt", () -> Commands.run(stock, "adopt"));
  }

  private interface Use {
    void of(ActorSystem system) throws Exception;
  }

  private static void within(Config config, Use use) throws Exception {
    ActorSystem system = ActorSystem.create("breadth", ConfigFactory.load(config));
    try {
      use.of(system);
    } finally {
      system.terminate();
      Futures.join(system.getWhenTerminated());
    }
  }

  private static void write(
      ActorSystem system, Map<String, List<JsonNode>> streams, boolean retain) {
    expect(streams, id -> Log.run(system, id, requireNonNull(streams.get(id)), retain));
  }

  private static void recover(ActorSystem system, Map<String, List<JsonNode>> streams) {
    expect(streams, id -> Log.run(system, id, List.of(), false));
  }

  private static void expect(
      Map<String, List<JsonNode>> streams, Function<String, CompletableFuture<Long>> start) {
    Map<String, CompletableFuture<Long>> counts =
        streams.keySet().stream().collect(Collectors.toMap(id -> id, start));
    streams.forEach((id, messages) ->
        Check.equal("Events of " + id, requireNonNull(counts.get(id)).join(), messages.size()));
  }

  private static <T> void count(ActorSystem system, Source<T, ?> query, int expected) {
    Check.equal("Answers", Futures.join(query.runWith(Sink.<T>seq(), system)).size(), expected);
  }
}
