package dev.holdfast.session.internal.chat;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Call;
import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.Calls;
import dev.holdfast.session.chat.Summarizer;
import dev.holdfast.session.internal.json.Mappers;
import dev.holdfast.session.internal.turn.Turns;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has a chat's older exchanges replaced by a summary, when they have outgrown its budget. */
public final class Summaries {
  private static final Logger LOG = LoggerFactory.getLogger(Summaries.class);
  private static final String MARKER = "holdfast-chat-summaries";
  private static final Budget ALL =
      new Budget(Integer.MAX_VALUE, Integer.MAX_VALUE, Integer.MAX_VALUE, Integer.MAX_VALUE);

  private Summaries() {}

  /** Call it between two exchanges. */
  public static void update(Calls turn, String list, ChatOptions options) {
    Summarizer hook = options.summarizer();
    // The step is made even when nothing is due, so that a changed budget or hook moves no call.
    if ((hook == null && !Turns.hasMarker(turn, MARKER)) || turn.version(MARKER, 1) == 0) {
      return;
    }
    List<JsonNode> elements = turn.state().list(list, JsonNode.class);
    Call<JsonNode> model = options.modelCall();
    try {
      JsonNode summary =
          turn.step(
              new Call<JsonNode>(
                  "summarize",
                  JsonNode.class,
                  model.timeout(),
                  model.retry(),
                  model.inDoubt(),
                  model.clean(),
                  List.of()),
              list,
              _ -> summary(elements, options.budget(), hook));
      if (summary.isObject()) {
        turn.state().append(list, summary);
      }
    } catch (CallFailedException e) {
      // The chat goes on with what fits, and the next exchange tries again.
      LOG.debug("A summary failed with {}", e.failure().type());
    }
  }

  private static JsonNode summary(List<JsonNode> elements, Budget budget, @Nullable Summarizer hook)
      throws Exception {
    if (hook == null || History.recent(elements, budget).whole()) {
      return Mappers.OWN.nullNode();
    }
    History.Recent kept = History.recent(elements, budget.half());
    History.Recent since = History.recent(elements, ALL);
    String transcript =
        History.said(since.elements().subList(0, since.elements().size() - kept.elements().size()))
            .stream()
            .map(said -> line(said, budget))
            .collect(Collectors.joining("\n"));
    // A history from before the hook may be of any length.
    int skipped =
        (int)
            Math.max(
                0,
                transcript.length()
                    - Math.max(budget.resultChars(), 2 * budget.tokens() * Budget.CHARS_PER_TOKEN));
    return History.summary(
        requireNonNull(
            hook.summarize(requireNonNullElse(since.summary(), ""), transcript.substring(skipped)),
            "A summarizer gives a text"),
        elements.size() - kept.from());
  }

  private static String line(History.Said said, Budget budget) {
    String text = Elements.textOf(said.element());
    if (said.call() != null) {
      return "tool " + said.call().name() + ": " + Prompts.cut(text, budget.resultChars());
    }
    return !Elements.isAnswer(said.element())
        ? "user: " + text
        : "assistant: "
            + text
            + Elements.calls(said.element()).stream()
                .map(call -> " [calls " + call.name() + " " + call.arguments() + "]")
                .collect(Collectors.joining());
  }
}
