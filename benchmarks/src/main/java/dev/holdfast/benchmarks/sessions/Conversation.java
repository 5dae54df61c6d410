package dev.holdfast.benchmarks.sessions;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.Agent;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Session;
import dev.holdfast.session.Sessions;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** 2,000 turns of one chat, with a model that answers at once. */
final class Conversation {
  private static final int REQUEST_BYTES = 200;
  private static final int ANSWER_BYTES = 800;
  private static final int ROUNDS = 3;
  private static final String EVENT_BYTES =
      "SELECT SUM(OCTET_LENGTH(event_payload) + OCTET_LENGTH(seal) + OCTET_LENGTH(persistence_id) + OCTET_LENGTH(writer) + OCTET_LENGTH(event_ser_manifest) + 29) FROM event_journal WHERE persistence_id = ?";
  private static final String SNAPSHOT_BYTES =
      "SELECT COALESCE(SUM(OCTET_LENGTH(snapshot_payload) + OCTET_LENGTH(seal) + OCTET_LENGTH(persistence_id) + OCTET_LENGTH(snapshot_ser_manifest) + 28), 0) FROM snapshot WHERE persistence_id = ?";

  private Conversation() {}

  /** {@code agents} makes a chat whose model answers with the text that it is given. */
  static void measure(
      Run run,
      String name,
      TestDatabase database,
      Function<Supplier<String>, Agent<String, String>> agents) {
    int turns = run.size(2_000);
    int hundred = turns / 20;
    double[] early = new double[ROUNDS];
    double[] last = new double[ROUNDS];
    double[] stored = new double[ROUNDS];
    double[] events = new double[ROUNDS];
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(database.config())) {
      Prose prose = new Prose();
      Sessions<String, String> sessions =
          node.holdfast()
              .register(
                  "chat", String.class, String.class, agents.apply(() -> prose.next(ANSWER_BYTES)));
      // Cold code would make the early turns slow, and so flatter the ratio.
      IntStream.range(0, 100)
          .parallel()
          .forEach(warm -> talk(sessions.get("warm-" + warm), prose, run.size(40)));
      for (int round = 0; round < ROUNDS; round++) {
        Session<String, String> session = sessions.get("round-" + round);
        long[] nanos = talk(session, prose, turns);
        early[round] =
            Arrays.stream(nanos, 3 * hundred / 2, 5 * hundred / 2).average().orElseThrow() / 1e6;
        last[round] = Arrays.stream(nanos, turns - hundred, turns).average().orElseThrow() / 1e6;
        ToDoubleFunction<String> perTurn =
            sql -> database.query(Long.class, sql, session.id().streamId()).get(0) / (double) turns;
        events[round] = perTurn.applyAsDouble(EVENT_BYTES);
        stored[round] =
            (events[round] + perTurn.applyAsDouble(SNAPSHOT_BYTES))
                / (REQUEST_BYTES + ANSWER_BYTES);
      }
    }
    run.report(
        name,
        "times as long at 4,000 messages as at 400",
        Spread.of(
            IntStream.range(0, ROUNDS).mapToDouble(round -> last[round] / early[round]).toArray()));
    run.report(name + "-early", "ms a turn", Spread.of(early));
    run.report(name + "-late", "ms a turn", Spread.of(last));
    run.report(name + "-events", "bytes of events a turn", Spread.of(events));
    run.report(name + "-stored", "times the text, in events and snapshots", Spread.of(stored));
  }

  private static long[] talk(Session<String, String> session, Prose prose, int turns) {
    long[] nanos = new long[turns];
    for (int turn = 0; turn < turns; turn++) {
      String request = prose.next(REQUEST_BYTES);
      long start = System.nanoTime();
      session.ask("request-" + turn, request).toCompletableFuture().join();
      nanos[turn] = System.nanoTime() - start;
    }
    return nanos;
  }

  /**
   * Made-up words with a skewed frequency. Snapshots are compressed, so text that repeated itself
   * would cheat.
   */
  private static final class Prose {
    private static final int VOCABULARY = 20_000;
    private final Random random = new Random(1);
    private final List<String> words =
        IntStream.range(0, VOCABULARY)
            .mapToObj(word ->
                random
                    .ints(2 + random.nextInt(7), 'a', 'z' + 1)
                    .mapToObj(Character::toString)
                    .collect(Collectors.joining()))
            .toList();

    String next(int bytes) {
      StringBuilder text = new StringBuilder();
      while (text.length() < bytes) {
        text.append(words.get((int) Math.pow(VOCABULARY, random.nextDouble()) - 1)).append(' ');
      }
      return text.substring(0, bytes);
    }
  }
}
