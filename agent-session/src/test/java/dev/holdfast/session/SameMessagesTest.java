package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.session.ModelServer.Answer;
import dev.holdfast.session.ModelServer.End;
import dev.holdfast.session.ModelServer.Wanted;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A model gets the same requests from a library with Holdfast as without. {@code
 * -Dholdfast.conversations} may name a folder of real conversations.
 */
class SameMessagesTest extends OnModelServer {
  private static final String MADE_UP =
      """
      {"messages": [{"role": "system", "content": "Help with orders"}, {"role": "user", "content": "Where are A and Ä?"},
        {"role": "assistant", "content": "I will look", "tool_calls": [{"function": {"name": "find", "arguments": "{\\"id\\":\\"A\\"}"}}, {"function": {"name": "find", "arguments": "{\\"id\\":\\"Ä\\"}"}}]},
        {"role": "tool", "content": "In Oslo"}, {"role": "tool", "content": "Lost"},
        {"role": "assistant", "tool_calls": [{"function": {"name": "refund", "arguments": "{}"}}]}, {"role": "tool", "content": "Done"},
        {"role": "assistant", "content": "One is refunded"}, {"role": "user", "content": "Thanks"}, {"role": "assistant", "content": "Welcome"}]}
      """;

  @ParameterizedTest
  @MethodSource(ALL)
  @Tag("long")
  void theModelGetsTheSameMessages(Chat chat) throws IOException {
    int requests = 0;
    for (JsonNode conversation : conversations()) {
      List<JsonNode> plain = play(conversation, chat::withoutHoldfast);
      List<JsonNode> durable =
          play(
              conversation,
              parts -> {
                Session<String, String> session = session(chat.agent(parts));
                return request -> get(session.ask(UUID.randomUUID().toString(), request));
              });
      assertThat(durable).as(conversation.path("id").asText()).isEqualTo(plain);
      requests += plain.size();
    }
    assertThat(requests).isGreaterThanOrEqualTo(4);
    System.out.println(chat + ": " + requests + " requests are the same");
  }

  private static List<JsonNode> conversations() throws IOException {
    String folder = System.getProperty("holdfast.conversations");
    if (folder == null) {
      return List.of(ModelServer.JSON.readTree(MADE_UP));
    }
    List<JsonNode> all = new ArrayList<>();
    try (var files = Files.newDirectoryStream(Path.of(folder), "*.jsonl")) {
      for (Path file : files) {
        all.addAll(
            ModelServer.JSON
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(file.toFile())
                .readAll());
      }
    }
    return List.copyOf(all);
  }

  /** The system message and the messages of each request. */
  private List<JsonNode> play(
      JsonNode conversation, Function<Chat.Parts, UnaryOperator<String>> chats) {
    server.reset();
    Queue<String> results = new ConcurrentLinkedQueue<>();
    Set<String> tools = new TreeSet<>();
    List<String> asked = new ArrayList<>();
    String system = "Be brief";
    boolean answered = true;
    for (JsonNode message : conversation.path("messages")) {
      String text = message.path("content").asText("");
      switch (message.path("role").asText()) {
        case "system" -> system = text;
        case "tool" -> results.add(text.isBlank() ? "(none)" : text);
        case "user" -> {
          if (!answered) {
            server.says("Go on");
          }
          asked.add(text);
          answered = false;
        }
        default -> {
          if (answered) {
            asked.add("Go on");
          }
          List<Wanted> calls =
              message
                  .path("tool_calls")
                  .valueStream()
                  .map(call ->
                      new Wanted(
                          call.at("/function/name").asText(),
                          call.at("/function/arguments").asText()))
                  .toList();
          calls.forEach(call -> tools.add(call.name()));
          server.then(
              new Answer(
                  text.isBlank() && calls.isEmpty() ? "(none)" : text.strip(),
                  calls,
                  End.WHOLE,
                  false));
          answered = calls.isEmpty();
        }
      }
    }
    if (!answered) {
      server.says("Done");
    }
    // LangChain4j takes a service's messages as templates.
    UnaryOperator<String> literal = text -> text.isBlank() ? "(none)" : text.replace("{{", "{ {");
    UnaryOperator<String> chat =
        chats.apply(
            new Chat.Parts(
                server,
                literal.apply(system),
                tools.stream()
                    .map(name ->
                        new TestTool(name, _ -> requireNonNullElse(results.poll(), "(none)")))
                    .toList(),
                null,
                _ -> {}));
    asked.forEach(request -> assertThat(chat.apply(literal.apply(request))).isNotBlank());
    return server.requests.stream()
        .<JsonNode>map(request -> request.<ObjectNode>deepCopy().retain("system", "messages"))
        .toList();
  }
}
