package dev.holdfast.example;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.stereotype.Component;

/**
 * Stands in for a model, so that the example needs no key. It refunds the order that a message
 * names.
 */
@Component
public final class ScriptedModel implements ChatModel {
  private static final Pattern ORDER = Pattern.compile("\\b[A-Z]-\\d+\\b");

  @Override
  public ChatResponse call(Prompt prompt) {
    return new ChatResponse(List.of(new Generation(answer(prompt.getInstructions().getLast()))));
  }

  @Override
  public ToolCallingChatOptions getOptions() {
    return ToolCallingChatOptions.builder().build();
  }

  private static AssistantMessage answer(Message last) {
    if (last instanceof ToolResponseMessage result) {
      return new AssistantMessage(
          result.getResponses().getFirst().responseData().replace("\"", "") + ".");
    }
    Matcher order = ORDER.matcher(String.valueOf(last.getText()));
    return order.find()
        ? AssistantMessage.builder()
            .toolCalls(
                List.of(
                    new AssistantMessage.ToolCall(
                        "call_1", "function", "refund", "{\"order\":\"" + order.group() + "\"}")))
            .build()
        : new AssistantMessage("Which order is it about? They look like A-17.");
  }
}
