package dev.holdfast.benchmarks.journal;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.benchmarks.Run;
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

/** Our plugin, with its defaults, against a tuned pekko-persistence-jdbc on the same server. */
public final class JournalSuite implements Suite {
  private static final List<String> WORK = List.of("write-256", "write-1", "replay", "recover");

  @Override
  public void measure(Run run) throws Exception {
    if (Backend.available().contains(Backend.POSTGRESQL)) {
      measure(run, Backend.POSTGRESQL, "");
    } else {
      System.err.println("PostgreSQL is not installed, so only H2 is measured.");
    }
    measure(run, Backend.H2, "h2-");
  }

  private static void measure(Run run, Backend backend, String prefix) throws Exception {
    if (WORK.stream().noneMatch(work -> run.wants(prefix + work))) {
      return;
    }
    // H2 writes more slowly, so its rounds are shorter.
    int share = backend == Backend.H2 ? 4 : 1;
    int events = run.size(100_000);
    int streams = run.size(2_000);
    try (Contender ours = new Contender(backend.create(run.folder()).config());
        Contender stock = new Contender(tunedStock(backend.create(run.folder())))) {
      Pair pair = new Pair(run, ours, stock);
      pair.compare(
          prefix + "write-256",
          "events/s",
          one -> {},
          one -> one.write(newName(), 256, run.size(160 / share), 1));
      pair.compare(
          prefix + "write-1",
          "events/s",
          one -> {},
          one -> one.write(newName(), 1, run.size(2_000 / share), 1));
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
