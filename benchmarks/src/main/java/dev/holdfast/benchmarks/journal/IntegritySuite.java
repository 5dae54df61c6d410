package dev.holdfast.benchmarks.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.benchmarks.Comparison;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.benchmarks.Suite;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** What it costs to audit a store at full speed, and to scrub it while it is being written. */
public final class IntegritySuite implements Suite {
  private static final int EVENTS_PER_STREAM = 100;

  /** A variable, since the URL may hold a password. */
  private static final String URL = "HOLDFAST_BENCHMARK_STORE";

  @Override
  public void measure(Run run) throws Exception {
    for (Backend backend : Backend.available()) {
      String prefix = backend == Backend.H2 ? "h2-" : "";
      if (backend == Backend.POSTGRESQL && run.wants("verify-small-heap")) {
        smallHeap(run, backend.create(run.folder()));
      }
      if (!run.wants(prefix + "verify") && !run.wants(prefix + "scrubber")) {
        continue;
      }
      TestDatabase database = backend.create(run.folder());
      int streams = run.size(1_000);
      try (Contender ours = new Contender(database.config())) {
        ours.write("filled", streams, 1, EVENTS_PER_STREAM);
      }
      long events = (long) streams * EVENTS_PER_STREAM;
      try (Store store = Store.open(database.settings(), Access.WRITE);
          Connection connection = database.connect()) {
        run.compare(
            prefix + "verify",
            "events/s",
            () -> Comparison.rate(events, () -> verify(store, events)),
            () -> Comparison.rate(events, () -> scan(connection, events)));
      }
      int commits = run.size(backend == Backend.H2 ? 40 : 250);
      run.compare(
          prefix + "scrubber",
          "events/s",
          () -> write(database, true, commits),
          () -> write(database, false, commits));
    }
  }

  private static void smallHeap(Run run, TestDatabase database)
      throws IOException, InterruptedException {
    int streams = run.size(100);
    try (Contender ours = new Contender(database.config())) {
      ours.write("filled", streams, 100, EVENTS_PER_STREAM);
    }
    ProcessBuilder child =
        new ProcessBuilder(
                ChildJvm.command(
                    List.of("-Xmx32m", "-XX:+ExitOnOutOfMemoryError"),
                    IntegritySuite.class,
                    Long.toString(streams * 100L * EVENTS_PER_STREAM)))
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    child.environment().put(URL, database.url());
    Process process = child.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IllegalStateException("The audit failed in a 32 MB heap: " + output);
    }
    run.report(
        "verify-small-heap", "events/s in a 32 MB heap", Spread.of(Double.parseDouble(output)));
  }

  /** The process with the small heap. */
  public static void main(String[] arguments) {
    long events = Long.parseLong(arguments[0]);
    try (Store store =
        Store.open(TestDatabase.at(requireNonNull(System.getenv(URL))).settings(), Access.READ)) {
      System.out.println(Comparison.rate(events, () -> verify(store, events)));
    }
  }

  private static void verify(Store store, long events) {
    VerifyReport report = store.verify(checked -> {});
    if (!report.isClean() || report.events() != events) {
      throw new IllegalStateException("The audit gave " + report);
    }
  }

  /** Reads every column of every event, in the table's own order, and checks nothing. */
  private static void scan(Connection connection, long events) {
    try (PreparedStatement statement =
        connection.prepareStatement("SELECT * FROM \"event_journal\"")) {
      connection.setAutoCommit(false);
      statement.setFetchSize(1000);
      long bytes = 0;
      try (ResultSet rows = statement.executeQuery()) {
        int columns = rows.getMetaData().getColumnCount();
        while (rows.next()) {
          for (int column = 1; column <= columns; column++) {
            bytes += rows.getObject(column) instanceof byte[] value ? value.length : 0;
          }
        }
      }
      connection.commit();
      if (bytes < events * Writer.EVENT_BYTES) {
        throw new IllegalStateException("The scan read only " + bytes + " bytes");
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * A system for each round, so that no scrubber runs in the baseline's. It never rests between
   * passes.
   */
  private static double write(TestDatabase database, boolean scrubber, int commits) {
    Config config =
        ConfigFactory.parseMap(
            Map.of("holdfast.scrubber.enabled", scrubber, "holdfast.scrubber.pause", "0s"));
    try (Contender ours = new Contender(config.withFallback(database.config()))) {
      return ours.write(UUID.randomUUID().toString(), 256, commits, 1);
    }
  }
}
