package dev.holdfast.benchmarks.latency;

import com.typesafe.config.Config;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.Sessions;
import java.util.Base64;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * The sessions that these measurements use: a turn is one effect, whose 400-byte result is kept.
 */
final class Payments {
  static final AgentDefinition<Integer, Integer> AGENT =
      AgentDefinition.of(
          "payments",
          Integer.class,
          Integer.class,
          (turn, cents) -> {
            turn.state()
                .put(
                    "last",
                    turn.effect("pay", cents, String.class, (input, key) -> text(key.hashCode())));
            return cents;
          });

  private static final int IN_FLIGHT = 250;

  private Payments() {}

  static SessionId id(int session) {
    return new SessionId(AGENT.name(), "s" + session);
  }

  static String text(int seed) {
    byte[] bytes = new byte[300];
    new Random(seed).nextBytes(bytes);
    return Base64.getEncoder().encodeToString(bytes);
  }

  static void fill(Config config, int sessions, int turns) {
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(config)) {
      play(node.holdfast().register(AGENT), 0, sessions, 0, turns);
    }
  }

  /** Both ranges leave out their end. */
  static void play(
      Sessions<Integer, Integer> sessions, int from, int to, int fromTurn, int toTurn) {
    for (int first = from; first < to; first += IN_FLIGHT) {
      for (int turn = fromTurn; turn < toTurn; turn++) {
        int cents = turn;
        IntStream.range(first, Math.min(to, first + IN_FLIGHT))
            .mapToObj(session ->
                sessions.get(id(session).name()).ask("r" + cents, cents).toCompletableFuture())
            .toList()
            .forEach(CompletableFuture::join);
      }
    }
  }
}
