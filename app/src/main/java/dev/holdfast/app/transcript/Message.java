package dev.holdfast.app.transcript;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;

/**
 * One message, in OpenAI chat-completions or Anthropic Messages form.
 *
 * @param calls the tool calls that it makes
 * @param answers the tool results that it carries
 */
record Message(JsonNode json, String role, List<ToolCall> calls, List<ToolResult> answers) {
  private static final List<String> ROLES =
      List.of("system", "developer", "user", "assistant", "tool", "function");

  /** {@code id} is the model's, and is no identity: models reuse them. */
  record ToolCall(String id, String name, JsonNode arguments) {}

  /** {@code json} is the whole message in OpenAI's form, and one block of it in Anthropic's. */
  record ToolResult(String callId, JsonNode json) {}

  static Message of(JsonNode json) {
    String role = json.path("role").asText("");
    if (!ROLES.contains(role)) {
      throw new IllegalArgumentException(
          (json.hasNonNull("role") ? "has the role " + json.get("role") : "has no role")
              + "; expected one of "
              + String.join(", ", ROLES));
    }
    List<ToolCall> calls = new ArrayList<>();
    List<ToolResult> answers = new ArrayList<>();
    if (json.hasNonNull("tool_calls") && !json.get("tool_calls").isArray()) {
      throw new IllegalArgumentException("has tool_calls that are not an array");
    }
    for (JsonNode call : json.path("tool_calls")) {
      boolean custom = call.has("custom");
      calls.add(
          call(
              call.path("id"),
              call.path(custom ? "custom" : "function"),
              custom ? "input" : "arguments"));
    }
    if (json.hasNonNull("function_call")) {
      calls.add(call(json.path("tool_call_id"), json.get("function_call"), "arguments"));
    }
    if (role.equals("tool") || role.equals("function")) {
      answers.add(new ToolResult(json.path("tool_call_id").asText(""), json));
    }
    for (JsonNode block :
        json.path("content").isArray() ? json.get("content") : List.<JsonNode>of()) {
      if (block.path("type").asText().equals("tool_use")) {
        calls.add(call(block.path("id"), block, "input"));
      } else if (block.path("type").asText().equals("tool_result") && role.equals("user")) {
        answers.add(new ToolResult(block.path("tool_use_id").asText(""), block));
      }
    }
    if (!calls.isEmpty() && !role.equals("assistant")) {
      throw new IllegalArgumentException(
          "makes a tool call, but its role is " + role + " and not assistant");
    }
    return new Message(json, role, calls, answers);
  }

  private static ToolCall call(JsonNode id, JsonNode call, String argumentsField) {
    String name = call.path("name").isTextual() ? call.get("name").asText() : "";
    if (name.isEmpty() || name.length() > 1024) {
      throw new IllegalArgumentException("has a tool call without a name of 1 to 1024 characters");
    }
    return new ToolCall(
        id.asText(""),
        name,
        call.has(argumentsField)
            ? call.get(argumentsField)
            : com.fasterxml.jackson.databind.node.NullNode.getInstance());
  }

  boolean isReply() {
    return role.equals("assistant");
  }

  /** Anthropic's tool results come in a user's message, which only carries the turn on. */
  boolean opensTurn() {
    return role.equals("user") && answers.isEmpty();
  }
}
