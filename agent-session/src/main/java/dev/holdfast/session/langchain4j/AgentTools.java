package dev.holdfast.session.langchain4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.internal.chat.Arguments;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.ToolCall;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.service.tool.AiServiceTool;

/** Other agents as a model's tools. */
final class AgentTools {
  private static final String PARAMETER = "request";

  private AgentTools() {}

  /** Only its specification is used, since a call to an agent is no effect. */
  static AiServiceTool tool(String name, String description) {
    return AiServiceTool.builder()
        .toolSpecification(
            ToolSpecification.builder()
                .name(name)
                .description(description)
                .parameters(
                    JsonObjectSchema.builder()
                        .addStringProperty(
                            PARAMETER, "What the agent is to do, with all that it needs to know")
                        .required(PARAMETER)
                        .build())
                .build())
        .toolExecutor((call, memory) -> {
          throw new IllegalStateException("An agent is asked through its session");
        })
        .build();
  }

  /** The agent's reply, as one of {@link Elements}. */
  static JsonNode ask(Calls turn, Sessions<String, ?> agent, ToolCall call) {
    JsonNode request = Arguments.readable(call.arguments()).path(PARAMETER);
    if (!request.isTextual()) {
      return Elements.error(call, "The tool needs the parameter " + PARAMETER + ", as text");
    }
    String own = turn.sessionId().toString();
    Session<String, ?> child =
        agent.get(
            own.length() <= SessionId.MAX_NAME_CHARS
                ? own
                : Hash.of(own.getBytes(UTF_8)).toString());
    JsonNode reply = turn.ask(child.withJsonReplies(), request.asText());
    return Elements.text(reply.isTextual() ? reply.asText() : reply.toString());
  }
}
