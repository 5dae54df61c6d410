package dev.holdfast.session.langchain4j;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Calls;
import dev.holdfast.session.State;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.History;
import dev.holdfast.session.internal.chat.Summaries;
import dev.holdfast.session.internal.turn.Turns;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * One request and all that follows from it, on its way into the memory. It enters when the model
 * has answered, or as soon as a tool is to run. From then on it is kept, however the turn ends.
 */
final class Exchange {
  /** In format r1, a turn that caught an exchange's failure went on without any of it. */
  private static final String KEEPS_FAILED = "holdfast-chat-keeps-failed-exchanges";

  private final Calls turn;
  private final String memory;
  private final List<JsonNode> elements = new CopyOnWriteArrayList<>();
  private final List<JsonNode> asides = new CopyOnWriteArrayList<>();
  private final List<JsonNode> before;
  private int stored;

  Exchange(Calls turn, ChatOptions options, String request) {
    this.turn = turn;
    this.memory = options.memory();
    State state = turn.state();
    List<JsonNode> last = state.list(memory, JsonNode.class);
    if (History.endsInTools(last)) {
      History.openCalls(last).forEach(call -> state.append(memory, History.neverAnswered(call)));
      state.append(
          memory, Elements.answer("(The turn ended here, before I could answer.)", List.of()));
    }
    Summaries.update(turn, memory, options);
    before = state.list(memory, JsonNode.class);
    elements.add(Elements.text(request));
  }

  /** The memory as it was before this exchange. */
  List<JsonNode> before() {
    return before;
  }

  List<JsonNode> elements() {
    return elements;
  }

  void add(JsonNode element) {
    elements.add(element);
  }

  void addResult(JsonNode result) {
    add(result);
    if (stored > 0) {
      keep();
    }
  }

  void keep() {
    store();
    turn.state().keep(memory);
  }

  /** Its elements, with a result for each open call that says why it is open. */
  List<JsonNode> whileAwaitingApproval() {
    return Stream.concat(
            elements.stream(),
            History.openCalls(elements).stream()
                .map(call ->
                    Elements.text(
                        "This call has not run yet. The turn is waiting for an operator's approval.")))
        .toList();
  }

  /** The exchanges that took place while this one waited. */
  List<JsonNode> asides() {
    return asides;
  }

  void addAside(String request, JsonNode answer) {
    asides.addAll(List.of(Elements.text(request), answer));
  }

  void finish() {
    elements.addAll(asides);
    store();
  }

  private void store() {
    for (; stored < elements.size(); stored++) {
      turn.state().append(memory, elements.get(stored));
    }
  }

  void failed() {
    if (stored > 0 && turn.version(KEEPS_FAILED, 1) == 0 && Turns.beganInR1(turn)) {
      turn.state().truncate(memory, before.size());
      turn.state().keep(memory);
    }
  }
}
