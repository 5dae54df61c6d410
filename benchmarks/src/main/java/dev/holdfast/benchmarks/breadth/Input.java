package dev.holdfast.benchmarks.breadth;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.app.transcript.Playback;
import dev.holdfast.benchmarks.Check;
import dev.holdfast.session.SessionId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * Conversations in the OpenAI message format. A store holds each of them, and one session, {@link
 * #LONG}, of all of them in a row. So ten times the input is both ten times the sessions and a
 * session ten times as long.
 */
record Input(List<List<JsonNode>> conversations, int scale) {
  static final SessionId LONG = new SessionId(Playback.AGENT, "long");

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int EXCHANGES = 5;

  static Input generated(int count) {
    Random random = new Random(1);
    List<List<JsonNode>> conversations = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      List<JsonNode> messages = new ArrayList<>();
      for (int exchange = 0; exchange < EXCHANGES; exchange++) {
        String id = "call-" + exchange;
        ObjectNode calling = message("assistant", random);
        calling
            .putArray("tool_calls")
            .addObject()
            .put("id", id)
            .put("type", "function")
            .putObject("function")
            .put("name", "find")
            .put("arguments", "{\"page\":" + exchange + "}");
        messages.addAll(
            List.of(
                message("user", random),
                calling,
                message("tool", random).put("tool_call_id", id),
                message("assistant", random)));
      }
      conversations.add(messages);
    }
    return new Input(conversations, 1);
  }

  /** Evenly spaced lines of the folder's own {@code .jsonl} files. */
  static Input sampled(Path folder, int count) throws IOException {
    List<String> lines = new ArrayList<>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.filter(path -> path.toString().endsWith(".jsonl")).sorted().toList()) {
        Files.readAllLines(file).stream().filter(line -> !line.isBlank()).forEach(lines::add);
      }
    }
    Check.that(!lines.isEmpty(), folder + " holds no conversation in a .jsonl file");
    List<List<JsonNode>> conversations = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      JsonNode messages = JSON.readTree(lines.get(i * lines.size() / count)).path("messages");
      Check.that(messages.isArray(), "A line in " + folder + " has no list named messages");
      conversations.add(messages.valueStream().toList());
    }
    return new Input(conversations, 1);
  }

  Input times(int factor) {
    return new Input(
        Collections.nCopies(factor, conversations).stream().flatMap(List::stream).toList(),
        scale * factor);
  }

  List<JsonNode> messages() {
    return conversations.stream().flatMap(List::stream).toList();
  }

  int sessions() {
    return conversations.size() + 1;
  }

  Path write(Path file) throws IOException {
    List<String> lines = new ArrayList<>(List.of(line(LONG.name(), messages())));
    for (List<JsonNode> conversation : conversations) {
      lines.add(line("c" + lines.size(), conversation));
    }
    return Files.write(file, lines);
  }

  private static String line(String id, List<JsonNode> messages) {
    ObjectNode line = JSON.createObjectNode().put("id", id);
    line.putArray("messages").addAll(messages);
    return line.toString();
  }

  private static ObjectNode message(String role, Random random) {
    byte[] content = new byte[300];
    random.nextBytes(content);
    return JSON.createObjectNode()
        .put("role", role)
        .put("content", Base64.getEncoder().encodeToString(content));
  }
}
