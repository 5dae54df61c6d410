package dev.holdfast.session.internal.chat;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What is shown of random conversations, against a plain reading from their start. */
class HistoryTest {
  @Test
  void theLastExchangeAndThoseBeforeItThatFitAreShown() {
    Random random = new Random(3);
    for (int run = 0; run < 2_000; run++) {
      List<List<JsonNode>> exchanges =
          Stream.generate(() -> exchange(random)).limit(random.nextInt(8)).toList();
      Budget budget =
          new Budget(random.nextInt(400), random.nextInt(30), random.nextInt(8), Integer.MAX_VALUE);
      List<JsonNode> expected = List.of();
      for (int count = 1; count <= Math.min(exchanges.size(), budget.exchanges()); count++) {
        List<JsonNode> newest =
            exchanges.subList(exchanges.size() - count, exchanges.size()).stream()
                .flatMap(List::stream)
                .toList();
        if ((count == 1 && budget.tokens() > 0 && budget.messages() > 0)
            || (newest.size() <= budget.messages()
                && newest.stream().mapToLong(Budget::chars).sum()
                    <= budget.tokens() * Budget.CHARS_PER_TOKEN)) {
          expected = newest;
        }
      }

      assertThat(History.shown(exchanges.stream().flatMap(List::stream).toList(), budget))
          .as("run %d", run)
          .isEqualTo(expected);
    }
  }

  /** Some end with a tool's result, as after an immediate tool. */
  private static List<JsonNode> exchange(Random random) {
    List<JsonNode> elements = new ArrayList<>(List.of(words(random)));
    int rounds = random.nextInt(3);
    for (int round = 0; round < rounds; round++) {
      List<ToolCall> calls =
          Collections.nCopies(1 + random.nextInt(3), new ToolCall("id", "tool", "{}"));
      elements.add(Elements.answer(null, calls));
      calls.forEach(
          call -> elements.add(random.nextBoolean() ? words(random) : Elements.error(call, "No")));
    }
    if (rounds == 0 || random.nextInt(4) > 0) {
      elements.add(Elements.answer(words(random).asText(), List.of()));
    }
    return elements;
  }

  private static JsonNode words(Random random) {
    return Elements.text("w".repeat(1 + random.nextInt(80)));
  }
}
