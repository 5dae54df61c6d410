package dev.holdfast.benchmarks.effects;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Session;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.Turn;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Each client is a session, and each call an effect. */
final class HoldfastRunner extends Runner {
  static final String AGENT = "worker";

  private final EmbeddedHoldfast node;
  private final Shape shape;
  private final Sessions<Integer, Integer> sessions;
  private final Sessions<Integer, Integer> parents;

  HoldfastRunner(TestDatabase database) {
    this(database, "");
  }

  HoldfastRunner(TestDatabase database, String settings) {
    this(database, settings, Shape.EFFECTS);
  }

  HoldfastRunner(TestDatabase database, String settings, Shape shape) {
    super(database);
    this.shape = shape;
    // By default the scrubber would finish the empty store, then rest through the whole run.
    node =
        EmbeddedHoldfast.start(
            ConfigFactory.parseString("holdfast.scrubber.pause = 1s\n" + settings)
                .withFallback(database.config()));
    sessions = node.holdfast().register(AGENT, Integer.class, Integer.class, this::work);
    parents =
        node.holdfast()
            .register(
                "parent",
                Integer.class,
                Integer.class,
                (turn, calls) ->
                    IntStream.range(0, calls)
                        .map(call -> turn.ask(sessions.get(turn.requestId() + "/" + call), 1))
                        .sum());
  }

  private int work(Turn turn, int calls) {
    int length = 0;
    for (int call = 0; call < calls; call++) {
      length += turn.effect("tool", call, String.class, (input, key) -> tool()).length();
    }
    return length;
  }

  CompletableFuture<Integer> ask(String client, String requestId) {
    return sessions.get(client).ask(requestId, CALLS).toCompletableFuture();
  }

  @Override
  int turn(String client, String requestId) {
    return switch (shape) {
      case EFFECTS -> ask(client, requestId).join();
      case CHILDREN -> Futures.join(parents.get(client).ask(requestId, CALLS));
      case QUEUED -> queue(sessions.get(client), requestId);
    };
  }

  private static int queue(Session<Integer, Integer> session, String requestId) {
    List<String> ids = IntStream.range(0, CALLS).mapToObj(call -> requestId + "/" + call).toList();
    ids.forEach(id -> Futures.join(session.submit(id, 1)));
    return ids.stream().mapToInt(id -> Futures.join(session.ask(id, 1))).sum();
  }

  @Override
  public void close() {
    node.close();
  }
}
