package dev.holdfast.benchmarks.effects;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Suite;
import java.util.List;
import java.util.Locale;

/** Child calls and queued requests, on Holdfast and on DBOS Transact, on one PostgreSQL server. */
public final class AgentsSuite implements Suite {
  private static final List<Integer> CLIENTS = List.of(256, 16, 1);

  @Override
  public void measure(Run run) throws Exception {
    for (Shape shape : List.of(Shape.CHILDREN, Shape.QUEUED)) {
      String prefix = shape.name().toLowerCase(Locale.ROOT) + "-";
      if (CLIENTS.stream().anyMatch(clients -> run.wants(prefix + clients))) {
        try (Runner dbos = new DbosRunner(run.postgres(), shape);
            Runner holdfast = new HoldfastRunner(run.postgres(), "", shape)) {
          Side.warmUp(run, dbos, 20);
          Side.warmUp(run, holdfast, 30);
          for (int clients : CLIENTS) {
            EffectsSuite.compare(run, prefix + clients, clients, holdfast, dbos);
          }
        }
      }
    }
  }
}
