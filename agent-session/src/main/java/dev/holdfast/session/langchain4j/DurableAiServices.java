package dev.holdfast.session.langchain4j;

import dev.holdfast.session.chat.ChatBuilder;
import dev.langchain4j.memory.chat.ChatMemoryProvider;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.service.AiServices;

/**
 * Builds an {@code AiServices} interface that is called from a turn's own code. LangChain4j runs
 * its loop as ever, while each model call and retrieval is a step, each tool call an effect, and
 * the memory a list in the session's state.
 */
public final class DurableAiServices extends ChatBuilder<DurableAiServices> {
  /** Give this to {@code chatMemoryProvider}, in place of a memory of the library's. */
  public static final ChatMemoryProvider SESSION_MEMORY =
      _ -> {
        throw new IllegalStateException(
            "The session's memory is only for a service from DurableAiServices");
      };

  private DurableAiServices() {}

  public static DurableAiServices create() {
    return new DurableAiServices();
  }

  /**
   * Takes the place of {@link AiServices#builder(Class)}, with the options that were set so far.
   */
  public <T> AiServices<T> builder(Class<T> service) {
    return new ServiceBuilder<>(service, options());
  }

  /**
   * A model whose calls are steps of the current turn, for a guardrail or for the turn's own code.
   */
  public ChatModel model(ChatModel model) {
    return new ModelSteps(Model.of(model), options()).blocking(model.supportedCapabilities());
  }

  @Override
  protected DurableAiServices self() {
    return this;
  }
}
