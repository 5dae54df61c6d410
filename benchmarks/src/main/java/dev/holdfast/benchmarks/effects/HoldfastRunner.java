package dev.holdfast.benchmarks.effects;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.Turn;
import java.util.concurrent.CompletableFuture;

/** Each client is a session, and each call an effect. */
final class HoldfastRunner extends Runner {
  static final String AGENT = "worker";

  private final EmbeddedHoldfast node;
  private final Sessions<Integer, Integer> sessions;

  HoldfastRunner(TestDatabase database) {
    this(database, "");
  }

  HoldfastRunner(TestDatabase database, String settings) {
    super(database);
    // By default the scrubber would finish the empty store, then rest through the whole run.
    node =
        EmbeddedHoldfast.start(
            ConfigFactory.parseString("holdfast.scrubber.pause = 1s\n" + settings)
                .withFallback(database.config()));
    sessions = node.holdfast().register(AGENT, Integer.class, Integer.class, this::work);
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
    return ask(client, requestId).join();
  }

  @Override
  public void close() {
    node.close();
  }
}
