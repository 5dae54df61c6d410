package dev.holdfast.session.springai;

import dev.holdfast.session.chat.ChatBuilder;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.memory.ChatMemory;

/**
 * Makes a {@link ChatClient} that is called from a turn's own code. Spring AI runs its advisors and
 * its loop as ever, while each model call is a step, and each tool call an effect.
 */
public final class DurableChatClient extends ChatBuilder<DurableChatClient> {
  private DurableChatClient() {}

  public static DurableChatClient create() {
    return new DurableChatClient();
  }

  /**
   * The conversation in the session's state. Give it to the client's memory advisor, in place of a
   * memory of the library's.
   */
  @SuppressWarnings("removal") // Applications' memory advisors take this type.
  public static ChatMemory sessionMemory() {
    return new SessionMemory();
  }

  /** Adds two advisors to {@code builder}, with the options that were set so far. */
  public ChatClient.Builder applyTo(ChatClient.Builder builder) {
    return builder.defaultAdvisors(new TurnAdvisor(options()), new ModelAdvisor());
  }

  @Override
  protected DurableChatClient self() {
    return this;
  }
}
