package dev.holdfast.session.internal.chat;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Calls;
import dev.holdfast.session.State;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One exchange's view of a conversation that a library's own loop writes. Such a loop stores
 * results late, or never. So each tool that runs is also noted in a second list, which is kept
 * however the turn ends, until the conversation shows it.
 */
public final class Memory {
  private final Calls turn;
  private final String list;
  private final String running;
  private final Budget budget;
  private int start;
  private @Nullable List<JsonNode> earlier;

  /**
   * Begins an exchange. With {@code mayResume}, the library may be about to give results for the
   * calls that are open.
   */
  public Memory(Calls turn, String list, ChatOptions options, boolean mayResume) {
    this.turn = turn;
    this.list = list;
    this.running = list + ".running";
    this.budget = options.budget();
    if (!mayResume || !elements(running).isEmpty()) {
      closeLastExchange();
    }
    if (History.openCalls(elements(list)).isEmpty()) {
      Summaries.update(turn, list, options);
    }
    start = elements(list).size();
  }

  /** The earlier exchanges that fit the budget, and all of this one. */
  public List<History.Said> shown() {
    List<JsonNode> all = elements(list);
    if (earlier == null) {
      earlier = History.shown(all.subList(0, start), budget);
    }
    return History.said(
        Stream.concat(earlier.stream(), all.subList(start, all.size()).stream()).toList());
  }

  public void add(JsonNode element, boolean isResult) {
    if (!isResult && !History.openCalls(elements(list)).isEmpty()) {
      closeLastExchange();
    }
    turn.state().append(list, element);
    if (!elements(running).isEmpty()
        && (isResult || Elements.isAnswer(element))
        && History.openCalls(elements(list)).isEmpty()) {
      turn.state().truncate(running, 0);
      if (isResult) {
        keep();
      }
    }
  }

  /** Drops this many of the newest elements, or all. */
  public void dropLast(int count) {
    int size = Math.max(0, elements(list).size() - count);
    turn.state().truncate(list, size);
    start = Math.min(start, size);
    earlier = null;
  }

  public void toolWillRun(ToolCall call) {
    turn.state().append(running, Elements.answer(null, List.of(call)));
    keep();
  }

  /** Does nothing for a call that was not let run. */
  public void toolEnded(JsonNode result) {
    if (!History.openCalls(elements(running)).isEmpty()) {
      turn.state().append(running, result);
      keep();
    }
  }

  private void closeLastExchange() {
    List<JsonNode> notes = elements(running);

    List<History.Said> ran = new ArrayList<>();
    for (int index = 0; index < notes.size(); index++) {
      if (Elements.isAnswer(notes.get(index))) {
        ToolCall call = Elements.calls(notes.get(index)).getFirst();
        boolean ended = index + 1 < notes.size() && !Elements.isAnswer(notes.get(index + 1));
        ran.add(new History.Said(ended ? notes.get(index + 1) : History.neverAnswered(call), call));
      }
    }
    State state = turn.state();
    for (ToolCall open : History.openCalls(elements(list))) {
      Optional<History.Said> noted =
          ran.stream()
              .filter(said ->
                  requireNonNull(said.call()).name().equals(open.name())
                      && Objects.equals(said.call().id(), open.id()))
              .findFirst();
      noted.ifPresent(ran::remove);
      state.append(
          list, noted.map(History.Said::element).orElseGet(() -> History.neverAnswered(open)));
    }
    for (History.Said said : ran) {
      state.append(list, Elements.answer(null, List.of(requireNonNull(said.call()))));
      state.append(list, said.element());
    }
    state.truncate(running, 0);
  }

  private void keep() {
    turn.state().keep(list);
    turn.state().keep(running);
  }

  private List<JsonNode> elements(String name) {
    return turn.state().list(name, JsonNode.class);
  }
}
