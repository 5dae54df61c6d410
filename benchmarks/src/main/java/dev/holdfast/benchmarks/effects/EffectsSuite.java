package dev.holdfast.benchmarks.effects;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Suite;
import java.time.Duration;
import java.util.List;

/** The same turns on Holdfast and on DBOS Transact, on one PostgreSQL server. */
public final class EffectsSuite implements Suite {
  static final List<Integer> CLIENTS = List.of(256, 1);

  @Override
  public void measure(Run run) throws Exception {
    if (CLIENTS.stream().noneMatch(clients -> run.wants("effects-" + clients))) {
      return;
    }
    try (Runner holdfast = new HoldfastRunner(run.postgres());
        Runner dbos = new DbosRunner(run.postgres())) {
      for (int clients : CLIENTS) {
        String name = "effects-" + clients;
        if (!run.wants(name)) {
          continue;
        }
        Duration length = Duration.ofMillis(run.size(clients == 1 ? 600 : 1_200));
        try (Side ours = new Side(holdfast, clients, length);
            Side theirs = new Side(dbos, clients, length)) {
          run.compare(name, "effects/s", ours::round, theirs::round);
          ours.report(run, name, run.rounds());
          theirs.report(run, "dbos-" + clients, run.rounds());
        }
      }
    }
  }
}
