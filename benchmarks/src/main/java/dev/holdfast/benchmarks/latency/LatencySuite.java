package dev.holdfast.benchmarks.latency;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.benchmarks.Check;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.benchmarks.Suite;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Times are the median of seven batches, or of seven processes, after a warm-up. */
public final class LatencySuite implements Suite {
  @Override
  public void measure(Run run) throws Exception {
    if (run.wants("fold")) {
      PureWork.fold(run);
    }
    if (run.wants("delta")) {
      PureWork.delta(run, "delta-1mb", 1_000_000);
      PureWork.delta(run, "delta", 10_000_000);
    }
    for (Recoveries shape : Recoveries.SHAPES) {
      if (run.wants(shape.name())) {
        shape.measure(run);
      }
    }
    if (run.wants("help")) {
      launch(run, "help", "--help");
    }
    if (run.wants("verify")) {
      TestDatabase database = Backend.H2.create(run.folder());
      Payments.fill(database.config(), 100, 12);
      launch(run, "verify", "verify", "--store", database.url());
    }
    if (run.wants("idle-heap")) {
      IdleHeap.measure(run);
    }
  }

  /** The first launch, which may build the jar, is not counted. */
  private static void launch(Run run, String name, String... arguments)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(List.of(System.getProperty("holdfast.launcher", "./holdfast")));
    command.addAll(List.of(arguments));
    double[] seconds = new double[run.rounds() + 1];
    for (int i = 0; i < seconds.length; i++) {
      long start = System.nanoTime();
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      Check.that(process.waitFor() == 0, command + " failed: " + output);
      seconds[i] = (System.nanoTime() - start) / 1e9;
    }
    run.report(name, "s", Spread.of(Arrays.copyOfRange(seconds, 1, seconds.length)));
  }
}
