package dev.holdfast.benchmarks.failover;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.benchmarks.Suite;
import dev.holdfast.persistence.testing.PostgresServer;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Three node processes with the default settings. Every session is inside an effect when one node
 * is killed, and no client asks afterwards. The oldest node also coordinates the shards, so its
 * loss is measured apart.
 */
public final class FailoverSuite implements Suite {
  private static final int SESSIONS = 10_000;
  private static final int ROUNDS = Integer.getInteger("rounds", 3);

  @Override
  public void measure(Run run) throws IOException {
    try (PostgresServer server =
        PostgresServer.launch()
            .orElseThrow(() -> new IllegalStateException("The failover suite needs PostgreSQL"))) {
      for (String victim : List.of("oldest", "youngest")) {
        if (!run.wants(victim)) {
          continue;
        }
        List<Failover.Times> rounds = new ArrayList<>();
        for (int round = 0; round < (run.isQuick() ? 1 : ROUNDS); round++) {
          rounds.add(
              new Failover(TestDatabase.onServer(server.url(), victim + round), run.size(SESSIONS))
                  .measure(victim.equals("oldest") ? 0 : 2, run.folder()));
        }
        run.report(
            victim,
            "s from removal to the last turn's end",
            spread(rounds, Failover.Times::recovery));
        run.report(
            victim + "-detection",
            "s from SIGKILL to removal",
            spread(rounds, Failover.Times::detection));
        run.report(
            victim + "-first",
            "s from removal to the first resumed effect",
            spread(rounds, Failover.Times::firstResumed));
        run.report(victim + "-turns", "turns resumed", spread(rounds, Failover.Times::resumed));
      }
    }
  }

  private static Spread spread(
      List<Failover.Times> rounds, java.util.function.ToDoubleFunction<Failover.Times> figure) {
    return Spread.of(rounds.stream().mapToDouble(figure).toArray());
  }
}
