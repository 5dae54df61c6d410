package dev.holdfast.benchmarks.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.benchmarks.Suite;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The size of an H2 file under sustained writes, and a long replay in a small heap. */
public final class FootprintSuite implements Suite {
  private static final int WRITERS = 250;

  @Override
  public void measure(Run run) throws Exception {
    if (run.wants("h2-running") || run.wants("h2-stopped")) {
      fileSize(run);
    }
    for (Backend backend : Backend.available()) {
      String name = backend == Backend.H2 ? "h2-small-heap" : "small-heap";
      if (run.wants(name)) {
        smallHeap(run, name, backend.create(run.folder()));
      }
    }
  }

  private static void fileSize(Run run) {
    TestDatabase database = Backend.H2.create(run.folder());
    File file = new File(database.url().replace("jdbc:h2:file:", "") + ".mv.db");
    int commits = run.size(2_000);
    double payload = (double) WRITERS * commits * Writer.EVENT_BYTES;
    long peak = 0;
    try (Contender ours = new Contender(database.config())) {
      CompletableFuture<Double> writing =
          CompletableFuture.supplyAsync(() -> ours.write("stream", WRITERS, commits, 1));
      while (!writing.isDone()) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        peak = Math.max(peak, file.length());
      }
      run.report("h2-sustained", "events/s", Spread.of(writing.join()));
    }
    run.report("h2-running", "times the payload, at its largest", Spread.of(peak / payload));
    run.report("h2-stopped", "times the payload", Spread.of(file.length() / payload));
  }

  private static void smallHeap(Run run, String name, TestDatabase database)
      throws IOException, InterruptedException {
    int thousands = run.size(1_000);
    try (Contender ours = new Contender(database.config())) {
      ours.write("long", 1, thousands, 1000);
    }
    ProcessBuilder child =
        new ProcessBuilder(
                ChildJvm.command(
                    List.of("-Xmx256m", "-XX:+ExitOnOutOfMemoryError"),
                    Replay.class,
                    Long.toString(thousands * 1000L)))
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    child.environment().put(Replay.URL, database.url());
    Process process = child.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IllegalStateException("The replay failed in a 256 MB heap: " + output);
    }
    run.report(name, "events/s in a 256 MB heap", Spread.of(Double.parseDouble(output)));
  }

  /** The process with the small heap. */
  public static final class Replay {
    /** A variable, since the URL may hold a password. */
    private static final String URL = "HOLDFAST_BENCHMARK_STORE";

    private Replay() {}

    public static void main(String[] arguments) {
      String url = requireNonNull(System.getenv(URL));
      long events = Long.parseLong(arguments[0]);
      try (Contender ours = new Contender(TestDatabase.at(url).config())) {
        System.out.println(events * ours.recover("long", 1, events));
      }
    }
  }
}
