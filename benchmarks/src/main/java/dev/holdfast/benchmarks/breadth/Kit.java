package dev.holdfast.benchmarks.breadth;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.benchmarks.Check;
import dev.holdfast.faults.kit.HoldfastKit;
import dev.holdfast.faults.kit.TestSession;
import java.util.List;

/**
 * The test kit. A crash at every boundary replays the script each time, so that one is quadratic.
 */
final class Kit {
  private static final int MESSAGES_TO_A_TURN = 20;

  private Kit() {}

  @SuppressWarnings("NullAway") // The kit does not look at JUnit's context.
  static void measure(Pass pass) throws Exception {
    List<JsonNode> messages = pass.input.messages();
    HoldfastKit kit = new HoldfastKit();
    try {
      TestSession<JsonNode, Integer> chat = kit.scenario().deploy(() -> Turns.CHAT);
      int turns = messages.size() / MESSAGES_TO_A_TURN;
      pass.once("kit turns", () -> messages.subList(0, turns).forEach(chat::send));
      pass.once("kit crash", kit.scenario()::crash);
      Check.equal("Messages", chat.reply(), turns);
    } finally {
      kit.afterEach(null);
    }
    pass.once(
        "kit crash-everywhere",
        () ->
            kit.crashEverywhere(scenario ->
                messages
                    .subList(0, pass.input.scale())
                    .forEach(scenario.deploy(() -> Turns.CHAT)::send)));
  }
}
