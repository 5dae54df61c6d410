package dev.holdfast.faults.examples;

import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;

/**
 * Looks the order up, then grants the refund. It answers from the prompt alone, since a step may be
 * repeated.
 */
final class ScriptedModel implements ChatModel {
  @Override
  public ChatResponse doChat(ChatRequest request) {
    boolean justAsked =
        request.messages().get(request.messages().size() - 1) instanceof UserMessage;
    AiMessage answer =
        justAsked
            ? AiMessage.from(
                ToolExecutionRequest.builder()
                    .id("1")
                    .name("findOrder")
                    .arguments("{\"id\":\"A-17\"}")
                    .build())
            : AiMessage.from("REFUND");
    return ChatResponse.builder().aiMessage(answer).build();
  }
}
