package dev.holdfast.session.internal.chat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.chat.Summarizer;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What a {@code ChatBuilder} was told. */
public record ChatOptions(
    Map<String, ToolOptions> policies,
    ToolOptions defaultPolicy,
    Call<JsonNode> modelCall,
    String memory,
    Budget budget,
    @Nullable Summarizer summarizer,
    boolean allowsCutText) {
  public ToolOptions policy(String tool) {
    return policies.getOrDefault(tool, defaultPolicy);
  }

  /** A misspelt name would leave a tool without its approval. */
  public Optional<String> strayPolicy(Collection<String> tools) {
    return policies.keySet().stream()
        .filter(name -> !tools.contains(name))
        .sorted()
        .findFirst()
        .map(name ->
            "There is a policy for " + name + ", but the tools are " + new TreeSet<>(tools));
  }

  /**
   * The list of a library's memory id. The default id and the session's own name mean the session's
   * conversation.
   */
  public String memoryOf(Calls turn, Object id) {
    String text = id.toString();
    return text.equals("default") || text.equals(turn.sessionId().name())
        ? memory
        : memory + "/" + text;
  }
}
