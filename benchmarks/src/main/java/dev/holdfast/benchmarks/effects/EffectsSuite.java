package dev.holdfast.benchmarks.effects;

import dev.holdfast.benchmarks.Comparison;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Suite;
import java.time.Duration;
import java.util.List;

/**
 * The same turns on Holdfast and on DBOS Transact, on one PostgreSQL server. The names that start
 * with {@code bare} put {@link BareRunner} in Holdfast's place.
 */
public final class EffectsSuite implements Suite {
  static final List<Integer> CLIENTS = List.of(256, 16, 4, 1);

  @Override
  public void measure(Run run) throws Exception {
    if (CLIENTS.stream()
        .noneMatch(clients -> run.wants("effects-" + clients) || run.wants("bare-" + clients))) {
      return;
    }
    try (Runner dbos = new DbosRunner(run.postgres())) {
      Side.warmUp(run, dbos, 20);
      try (Runner holdfast = new HoldfastRunner(run.postgres())) {
        Side.warmUp(run, holdfast, 30);
        for (int clients : CLIENTS) {
          compare(run, "effects-" + clients, clients, holdfast, dbos);
        }
      }
      try (Runner bare = new BareRunner(run.postgres())) {
        for (int clients : CLIENTS) {
          compare(run, "bare-" + clients, clients, bare, dbos);
        }
      }
    }
  }

  static void compare(Run run, String name, int clients, Runner runner, Runner dbos)
      throws Exception {
    compare(run, name, "-dbos", clients, runner, dbos);
  }

  static void compare(
      Run run, String name, String suffix, int clients, Runner runner, Runner baseline)
      throws Exception {
    if (!run.wants(name)) {
      return;
    }
    Duration length = Duration.ofMillis(run.size(clients < 256 ? 800 : 1_500));
    try (Side ours = new Side(runner, clients, length);
        Side theirs = new Side(baseline, clients, length)) {
      run.report(
          name,
          "effects/s",
          Comparison.alternate(run.isQuick() ? 0 : 4, run.rounds(), ours::round, theirs::round));
      ours.report(run, name, run.rounds());
      theirs.report(run, name + suffix, run.rounds());
    }
  }
}
