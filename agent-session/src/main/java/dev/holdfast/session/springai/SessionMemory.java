package dev.holdfast.session.springai;

import dev.holdfast.session.internal.chat.Memory;
import java.util.List;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;

/** Spring AI's view of the conversations in the current session's state. */
@SuppressWarnings("removal") // Applications' memory advisors take this type.
final class SessionMemory implements ChatMemory {
  @Override
  public void add(String conversationId, List<Message> messages) {
    Memory memory = ClientCall.current().memory(conversationId);
    messages.forEach(message ->
        SpringMessages.elements(message)
            .forEach(element -> memory.add(element, message instanceof ToolResponseMessage)));
  }

  @Override
  public List<Message> get(String conversationId) {
    return SpringMessages.of(ClientCall.current().memory(conversationId).shown());
  }

  @Override
  public void clear(String conversationId) {
    ClientCall.current().memory(conversationId).dropLast(Integer.MAX_VALUE);
  }
}
