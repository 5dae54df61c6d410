package dev.holdfast.session.internal.chat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a list of {@link Elements}. An exchange is a user's message and all that follows from it. A
 * summary is an element too: it stands for all before it, but for the number of elements that it
 * keeps.
 */
public final class History {
  private static final String SUMMARY = "SUMMARY";
  private static final String KEEPS = "keeps";

  /** An element with its role. {@code call} is the one that it is the result of, if any. */
  public record Said(JsonNode element, @Nullable ToolCall call) {}

  /**
   * The end of a list.
   *
   * @param from the index at which {@code elements} begin
   * @param summary what stands for all before the part that was read; null if none was met
   * @param whole whether nothing that no summary covers was left out
   */
  record Recent(int from, List<JsonNode> elements, @Nullable String summary, boolean whole) {}

  private History() {}

  public static List<Said> said(List<JsonNode> elements) {
    List<Said> said = new ArrayList<>(elements.size());
    Queue<ToolCall> open = new ArrayDeque<>();
    for (JsonNode element : elements) {
      if (Elements.isAnswer(element)) {
        open.clear();
        open.addAll(Elements.calls(element));
        said.add(new Said(element, null));
      } else if (!isSummary(element)) {
        said.add(
            new Said(
                element,
                element.isTextual() || Elements.isResultObject(element) ? open.poll() : null));
      }
    }
    return said;
  }

  /**
   * What a model is shown of {@code elements}: any summary, then the newest whole exchanges that
   * fit.
   */
  public static List<JsonNode> shown(List<JsonNode> elements, Budget budget) {
    Recent recent = recent(elements, budget);
    if (recent.elements.isEmpty()
        && recent.summary == null
        && budget.tokens() > 0
        && budget.messages() > 0) {
      // Without the last exchange the model would not know what it has just done.
      return recent(
              elements,
              new Budget(
                  Integer.MAX_VALUE,
                  Integer.MAX_VALUE,
                  Math.min(1, budget.exchanges()),
                  budget.resultChars()))
          .elements;
    }
    return recent.summary == null
        ? recent.elements
        : Stream.concat(
                Stream.of(
                    Elements.text("A summary of our conversation so far:\n" + recent.summary)),
                recent.elements.stream())
            .toList();
  }

  /** Reads backwards, and no further than the budget reaches. */
  static Recent recent(List<JsonNode> elements, Budget budget) {
    Deque<JsonNode> fitting = new ArrayDeque<>();
    List<JsonNode> exchange = new ArrayList<>();
    Deque<JsonNode> sinceAnswer = new ArrayDeque<>();
    String summary = null;
    int first = 0;
    int from = elements.size();
    long chars = 0;
    int exchanges = 0;
    for (int index = elements.size() - 1; index >= first - 1; index--) {
      JsonNode element = index < first ? null : elements.get(index);
      if (element != null && isSummary(element)) {
        if (summary == null) {
          summary = element.path(Elements.TEXT).asText();
          first = Math.max(0, index - element.path(KEEPS).asInt());
        }
      } else if (element != null && !Elements.isAnswer(element)) {
        sinceAnswer.push(element);
      } else {
        // Only the answer before them tells which of these elements are results.
        List<JsonNode> results = new ArrayList<>();
        for (int calls = element == null ? 0 : Elements.calls(element).size();
            calls > 0 && !sinceAnswer.isEmpty();
            calls--) {
          results.add(sinceAnswer.pop());
        }
        if (!sinceAnswer.isEmpty() || (element == null && !exchange.isEmpty())) {
          chars += sinceAnswer.stream().mapToLong(Budget::chars).sum();
          exchange.addAll(sinceAnswer.reversed());
          sinceAnswer.clear();
          if (++exchanges > budget.exchanges()
              || fitting.size() + exchange.size() > budget.messages()
              || chars > budget.tokens() * Budget.CHARS_PER_TOKEN) {
            return new Recent(from, List.copyOf(fitting), summary, false);
          }
          exchange.forEach(fitting::push);
          exchange.clear();
          from = index + 1 + results.size();
        }
        for (JsonNode result : results.reversed()) {
          chars += Math.min(Budget.chars(result), budget.resultChars());
          exchange.add(result);
        }
        if (element != null) {
          chars += Budget.chars(element);
          exchange.add(element);
        }
      }
    }
    return new Recent(from, List.copyOf(fitting), summary, true);
  }

  static JsonNode summary(String text, int keeps) {
    return Elements.object().put(Elements.TYPE, SUMMARY).put(Elements.TEXT, text).put(KEEPS, keeps);
  }

  /** The calls in the model's last answer that have no result yet. */
  public static List<ToolCall> openCalls(List<JsonNode> elements) {
    int last = lastAnswer(elements);
    return last < 0
        ? List.of()
        : Elements.calls(elements.get(last)).stream().skip(elements.size() - 1L - last).toList();
  }

  /** Whether the model's last answer asks for tools. */
  public static boolean endsInTools(List<JsonNode> elements) {
    int last = lastAnswer(elements);
    return last >= 0 && !Elements.calls(elements.get(last)).isEmpty();
  }

  /** Providers refuse a call with no result. */
  public static JsonNode neverAnswered(ToolCall call) {
    return Elements.error(call, "The turn ended before this call gave a result.");
  }

  private static int lastAnswer(List<JsonNode> elements) {
    int last = elements.size() - 1;
    while (last >= 0 && !Elements.isAnswer(elements.get(last))) {
      last--;
    }
    return last;
  }

  private static boolean isSummary(JsonNode element) {
    return element.path(Elements.TYPE).asText().equals(SUMMARY);
  }
}
