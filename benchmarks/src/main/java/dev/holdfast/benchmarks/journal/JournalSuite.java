package dev.holdfast.benchmarks.journal;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.benchmarks.Suite;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.StockPlugin;
import dev.holdfast.persistence.testing.TestDatabase;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Our plugin, with its defaults, against a tuned pekko-persistence-jdbc on the same server. */
public final class JournalSuite implements Suite {
  private static final List<Integer> WRITERS = List.of(256, 16, 4, 1);

  @Override
  public void measure(Run run) throws Exception {
    if (Backend.available().contains(Backend.POSTGRESQL)) {
      measure(run, run::postgres, "", run.isDelayed() ? 4 : 1);
    } else {
      System.err.println("PostgreSQL is not installed, so only H2 is measured.");
    }
    if (!run.isDelayed()) {
      measure(run, () -> Backend.H2.create(run.folder()), "h2-", 4);
    }
  }

  /**
   * A database that writes more slowly has a {@code share} of the writes, to keep its rounds short.
   */
  private static void measure(Run run, Supplier<TestDatabase> databases, String prefix, int share)
      throws Exception {
    if (Stream.concat(
            WRITERS.stream().map(writers -> "write-" + writers),
            Stream.of("replay", "recover", "first-tagged"))
        .noneMatch(work -> run.wants(prefix + work))) {
      return;
    }
    int events = run.size(100_000);
    int streams = run.size(2_000);
    try (Contender ours = new Contender(databases.get().config());
        Contender stock = new Contender(tunedStock(databases.get()))) {
      Pair pair = new Pair(run, ours, stock);
      for (int writers : WRITERS) {
        int commits = run.size((int) (2_000 / Math.sqrt(writers)) / share);
        pair.compare(
            prefix + "write-" + writers,
            "events/s",
            one -> {},
            one -> one.write(newName(), writers, commits, 1));
      }
      pair.compare(
          prefix + "replay",
          "events/s",
          one -> one.write("long", 1, events / 1000, 1000),
          one -> events * one.recover("long", 1, events));
      pair.compare(
          prefix + "recover",
          "streams/s",
          one -> one.write("short", streams, 20, 1),
          one -> one.recover("short", streams, 20));
      if (run.wants(prefix + "first-tagged")) {
        run.report(
            prefix + "first-tagged",
            "ms",
            Spread.of(
                DoubleStream.generate(ours::millisToFirstTagged).limit(run.rounds()).toArray()));
      }
    }
  }

  private record Pair(Run run, Contender ours, Contender stock) {
    void compare(
        String name, String unit, Consumer<Contender> fill, Function<Contender, Double> round)
        throws Exception {
      if (run.wants(name)) {
        fill.accept(ours);
        fill.accept(stock);
        run.compare(name, unit, () -> round.apply(ours), () -> round.apply(stock));
      }
    }
  }

  private static String newName() {
    return UUID.randomUUID().toString().substring(0, 13);
  }

  private static Config tunedStock(TestDatabase database) {
    String db = "pekko-persistence-jdbc.shared-databases.slick.db.";
    Map<String, Object> tuning =
        new HashMap<>(
            Map.of("jdbc-journal.bufferSize", 100_000, "jdbc-journal.replayBatchSize", 1000));
    if (database.backend() == Backend.H2) {
      tuning.put(db + "driver", SyncingH2Driver.class.getName());
    } else {
      tuning.put(db + "properties.reWriteBatchedInserts", "true");
    }
    return ConfigFactory.parseMap(tuning).withFallback(StockPlugin.install(database));
  }
}
