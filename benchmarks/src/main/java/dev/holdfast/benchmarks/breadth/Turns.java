package dev.holdfast.benchmarks.breadth;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.benchmarks.Check;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Agent;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.Session;
import dev.holdfast.session.Turn;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** The turn API. Each feature is used once for each message of the input, all in one session. */
final class Turns {
  /** A turn for each message, which is kept and handed to a model with all before it. */
  static final AgentDefinition<JsonNode, Integer> CHAT =
      AgentDefinition.of(
          "chat",
          JsonNode.class,
          Integer.class,
          (turn, message) -> {
            turn.state().append("messages", message);
            return turn.step(
                "model", turn.state().list("messages", JsonNode.class), Integer.class, List::size);
          });

  private static final int MESSAGES_TO_A_WAIT = 20;

  private Turns() {}

  static void measure(Pass pass, Holdfast holdfast, Session<JsonNode, Integer> chat)
      throws Exception {
    List<JsonNode> messages = pass.input.messages();

    pass.once(
        "java turns",
        () -> {
          for (int i = 0; i < messages.size(); i++) {
            Check.equal("Messages", Futures.join(chat.ask("r" + i, messages.get(i))), i + 1L);
          }
        });
    pass.repeated(
        "java live-state",
        () ->
            Check.that(
                Futures.join(chat.state()).list("messages", JsonNode.class).equals(messages),
                "Other messages"));
    pass.repeated(
        "java check",
        () ->
            Check.that(
                Futures.join(holdfast.operations().read(archive -> archive.check(chat.id(), CHAT)))
                    .isEmpty(),
                "A divergence"));

    Map<String, BiConsumer<Turn, Integer>> inOneTurn = new LinkedHashMap<>();
    inOneTurn.put("steps", (turn, i) -> turn.step("find", i, JsonNode.class, messages::get));
    inOneTurn.put(
        "effects",
        (turn, i) -> turn.effect("send", i, JsonNode.class, (input, key) -> messages.get(input)));
    inOneTurn.put("keys", (turn, i) -> turn.state().put("key-" + i, messages.get(i)));
    inOneTurn.put(
        "kept-results",
        (turn, i) ->
            turn.state().append("found", turn.step("find", i, JsonNode.class, messages::get)));
    for (Map.Entry<String, BiConsumer<Turn, Integer>> use : inOneTurn.entrySet()) {
      oneTurn(pass, holdfast, use.getKey(), messages.size(), use.getValue());
    }
    int waits = messages.size() / MESSAGES_TO_A_WAIT;
    oneTurn(pass, holdfast, "timers", waits, (turn, i) -> turn.sleep(Duration.ofMillis(1)));
    oneTurn(
        pass,
        holdfast,
        "parallel",
        1,
        (turn, once) ->
            turn.parallel(
                IntStream.range(0, waits)
                    .<Calls.Branch<JsonNode>>mapToObj(i ->
                        calls ->
                            calls.effect(
                                "send", i, JsonNode.class, (input, key) -> messages.get(input)))
                    .toList()));
    Session<Integer, Integer> listener =
        repeating(holdfast, "signals", (turn, i) -> turn.awaitSignal("news", JsonNode.class));
    pass.once(
        "java signals",
        () -> {
          Futures.join(listener.submit("1", waits));
          for (int i = 0; i < waits; i++) {
            Futures.join(listener.signal("s" + i, "news", messages.get(i)));
          }
          Check.equal("Signals", Futures.join(listener.ask("1", waits)), waits);
        });
  }

  static void oneTurn(
      Pass pass, Holdfast holdfast, String feature, int times, BiConsumer<Turn, Integer> use)
      throws Exception {
    Session<Integer, Integer> session = repeating(holdfast, feature, use);
    pass.once(
        "java " + feature,
        () -> Check.equal(feature, Futures.join(session.ask("1", times)), times));
  }

  private static Session<Integer, Integer> repeating(
      Holdfast holdfast, String name, BiConsumer<Turn, Integer> use) {
    Agent<Integer, Integer> agent =
        (turn, times) -> {
          IntStream.range(0, times).forEach(i -> use.accept(turn, i));
          return times;
        };
    return holdfast.register(name, Integer.class, Integer.class, agent).get("java");
  }
}
