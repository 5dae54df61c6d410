package dev.holdfast.benchmarks.sessions;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.benchmarks.Check;
import dev.holdfast.benchmarks.Heap;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Session;
import dev.holdfast.session.Sessions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;

/** What ten times the waits cost a turn, and what its age costs a session. */
final class Growth {
  private static final int ROUNDS = 3;

  private Growth() {}

  static void waits(Run run, String name, TestDatabase database, boolean signals) {
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(database.config())) {
      Sessions<Integer, Integer> sessions =
          node.holdfast()
              .register(
                  "waits",
                  Integer.class,
                  Integer.class,
                  (turn, waits) -> {
                    int sum = 0;
                    for (int wait = 0; wait < waits; wait++) {
                      if (signals) {
                        sum += turn.awaitSignal("go", Integer.class);
                      } else {
                        turn.sleep(Duration.ofMillis(1));
                        sum++;
                      }
                    }
                    return sum;
                  });
      int few = run.size(1_000);
      // Cold code would make the small turn slow, and so flatter the ratio.
      seconds(sessions.get("warm"), 10 * few, signals);
      double[] small = new double[ROUNDS];
      double[] ratios = new double[ROUNDS];
      for (int round = 0; round < ROUNDS; round++) {
        small[round] = seconds(sessions.get("few-" + round), few, signals);
        ratios[round] = seconds(sessions.get("many-" + round), 10 * few, signals) / small[round];
      }
      run.report(name, "times the time, for ten times the waits", Spread.of(ratios));
      run.report(name + "-few", "s for " + few + " waits", Spread.of(small));
    }
  }

  private static double seconds(Session<Integer, Integer> session, int waits, boolean signals) {
    long start = System.nanoTime();
    CompletionStage<Integer> reply = session.ask("r", waits);
    for (int signal = 0; signals && signal < waits; signal++) {
      Futures.join(session.signal("s" + signal, "go", 1));
    }
    Check.equal("Waits", Futures.join(reply), waits);
    return (System.nanoTime() - start) / 1e9;
  }

  /** Sixteen sessions, so that their heap stands out from the node's. */
  static void heap(Run run, String name, TestDatabase database) {
    try (EmbeddedHoldfast node =
        EmbeddedHoldfast.start(
            ConfigFactory.parseString("holdfast.sessions.idle-timeout = 1h")
                .withFallback(database.config()))) {
      Sessions<Integer, Integer> agent =
          node.holdfast()
              .register("echo", Integer.class, Integer.class, (turn, request) -> request);
      List<Session<Integer, Integer>> warm =
          IntStream.range(0, 16).mapToObj(number -> agent.get("warm" + number)).toList();
      List<Session<Integer, Integer>> sessions =
          IntStream.range(0, 16).mapToObj(number -> agent.get("s" + number)).toList();
      play(warm, 0, run.size(1_024));
      long before = Heap.liveBytes();
      int played = 0;
      for (int turns : List.of(run.size(1_024), run.size(10_240), run.size(30_720))) {
        play(sessions, played, turns);
        played = turns;
        // The oldest request still gives its reply.
        play(sessions, 0, 1);
        run.report(
            turns == run.size(1_024) ? name : name + "-" + turns,
            "kB a session after " + turns + " turns",
            Spread.of((Heap.liveBytes() - before) / 1e3 / sessions.size()));
      }
    }
  }

  private static void play(List<Session<Integer, Integer>> sessions, int from, int until) {
    for (int turn = from; turn < until; turn++) {
      int number = turn;
      sessions.stream()
          .map(session -> session.ask("request-" + number, number))
          .toList()
          .forEach(reply -> Check.equal("A reply", Futures.join(reply), number));
    }
  }
}
