package dev.holdfast.benchmarks.effects;

import dev.holdfast.benchmarks.Comparison;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Suite;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Throughput against the number of sessions, on both sides. {@code --plot=FILE} draws it. */
public final class SweepSuite implements Suite {
  private static final List<Integer> SESSIONS = List.of(1, 4, 16, 256);
  private static final int ROUNDS = 5;

  @Override
  public void measure(Run run) throws Exception {
    List<Comparison> points = new ArrayList<>();
    try (Runner holdfast = new HoldfastRunner(run.postgres());
        Runner dbos = new DbosRunner(run.postgres())) {
      Side.warmUp(run, holdfast, 25);
      Side.warmUp(run, dbos, 15);
      Duration length = Duration.ofMillis(run.size(1_000));
      for (int sessions : SESSIONS) {
        try (Side ours = new Side(holdfast, sessions, length);
            Side theirs = new Side(dbos, sessions, length)) {
          Comparison point = Comparison.alternate(1, ROUNDS, ours::round, theirs::round);
          run.report("sessions-" + sessions, "effects/s", point);
          points.add(point);
        }
      }
    }
    Optional<String> file = run.option("plot");
    if (file.isPresent()) {
      Files.writeString(Path.of(file.get()), new Plot(SESSIONS, points).svg());
    }
  }
}
