package dev.holdfast.benchmarks.effects;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Suite;
import dev.holdfast.persistence.testing.TestDatabase;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** One side of {@link EffectsSuite} in rounds of a second, for a profiler to watch. */
public final class AloneSuite implements Suite {
  @Override
  public void measure(Run run) throws Exception {
    for (int clients : EffectsSuite.CLIENTS) {
      measure(run, "effects-" + clients, clients, HoldfastRunner::new);
      measure(run, "dbos-" + clients, clients, DbosRunner::new);
      measure(run, "bare-" + clients, clients, BareRunner::new);
    }
  }

  private static void measure(
      Run run, String name, int clients, Function<TestDatabase, Runner> start) throws Exception {
    if (!run.wants(name)) {
      return;
    }
    int seconds = run.seconds(20);
    try (Runner runner = start.apply(run.postgres());
        Side side = new Side(runner, clients, Duration.ofSeconds(1))) {
      Side.warmUp(run, runner, 12);
      long until = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
      int rounds = 0;
      do {
        System.err.printf(Locale.ROOT, "%,.0f ", side.round());
        rounds++;
      } while (System.nanoTime() - until < 0);
      System.err.println();
      int warm = (rounds + 1) / 2;
      run.report(name, "effects/s", side.spread(warm, Load.Round::perSecond));
      side.report(run, name, warm);
    }
  }
}
