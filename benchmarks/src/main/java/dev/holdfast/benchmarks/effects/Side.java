package dev.holdfast.benchmarks.effects;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** One runner's rounds at one number of clients. */
final class Side implements AutoCloseable {
  private final Runner runner;
  private final Load load;
  private final Duration length;
  private final long storedBefore;
  private final List<Load.Round> rounds = new ArrayList<>();

  Side(Runner runner, int clients, Duration length) {
    this.runner = runner;
    this.length = length;
    load = new Load(runner, clients);
    storedBefore = runner.storedBytes();
  }

  /** Runs a runner until its code is compiled, which on two busy cores takes half a minute. */
  static void warmUp(Run run, Runner runner, int seconds)
      throws Exception { // More clients would starve the compiler's threads.
    try (Side side = new Side(runner, 4, Duration.ofMillis(run.isQuick() ? 1 : 1000L * seconds))) {
      side.round();
    }
  }

  /** Effects per second. */
  double round() throws Exception {
    Load.Round round = load.round("client-", length);
    rounds.add(round);
    return round.perSecond();
  }

  /** A figure over the {@code last} rounds, which leaves out the warm-up. */
  Spread spread(int last, ToDoubleFunction<Load.Round> figure) {
    return Spread.of(rounds.stream().skip(rounds.size() - last).mapToDouble(figure).toArray());
  }

  void report(Run run, String name, int last) {
    run.report(name + "-p50", "ms a turn", spread(last, Load.Round::p50Millis));
    run.report(name + "-p99", "ms a turn", spread(last, Load.Round::p99Millis));
    run.report(
        name + "-cpu", "us of the JVM's an effect", spread(last, Load.Round::cpuMicrosPerEffect));
    run.report(
        name + "-server-cpu",
        "us of PostgreSQL's an effect",
        spread(last, Load.Round::serverMicrosPerEffect));
    run.report(
        name + "-allocated", "bytes an effect", spread(last, Load.Round::allocatedPerEffect));
    double effects = rounds.stream().mapToDouble(Load.Round::effects).sum();
    run.report(
        name + "-stored",
        "bytes an effect",
        Spread.of((runner.storedBytes() - storedBefore) / effects));
  }

  @Override
  public void close() {
    load.close();
  }
}
