package dev.holdfast.session.langchain4j;

import dev.holdfast.session.internal.chat.ChatOptions;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.memory.chat.ChatMemoryProvider;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.service.AiServiceContext;
import dev.langchain4j.service.AiServices;
import org.jspecify.annotations.Nullable;

/**
 * LangChain4j's own builder, with each part that reaches outside the turn replaced by a durable
 * one.
 */
final class ServiceBuilder<T> extends AiServices<T> {
  private final ChatOptions options;
  private final ServiceMemories memories;
  private final ServiceTools tools;
  private boolean built;

  ServiceBuilder(Class<T> service, ChatOptions options) {
    super(AiServiceContext.create(service));
    this.options = options;
    this.memories = new ServiceMemories(options);
    this.tools = new ServiceTools(options, memories);
    context.toolService = tools;
  }

  @Override
  public AiServices<T> chatMemory(@Nullable ChatMemory memory) {
    return memory == null ? this : chatMemoryProvider(_ -> memory);
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // It is a marker.
  public AiServices<T> chatMemoryProvider(@Nullable ChatMemoryProvider provider) {
    if (provider == DurableAiServices.SESSION_MEMORY) {
      context.chatMemoryService = memories;
    } else if (provider != null) {
      throw new IllegalArgumentException(
          "A turn that resumes would add its messages to this memory again. Use chatMemoryProvider(DurableAiServices.SESSION_MEMORY), and budget(...) for its size.");
    }
    return this;
  }

  @Override
  public T build() {
    if (!built) {
      replaceParts();
      built = true;
    }
    return AiServices.<T>builder(context).build();
  }

  private void replaceParts() {
    tools.makeDurable();
    ChatModel blocking = context.chatModel;
    StreamingChatModel streaming = context.streamingChatModel;
    if (streaming != null) {
      ModelSteps steps = new ModelSteps(Model.of(streaming), options);
      context.streamingChatModel = steps.streaming(streaming.supportedCapabilities());
      context.chatModel = steps.blocking(streaming.supportedCapabilities());
    }
    if (blocking != null) {
      context.chatModel =
          new ModelSteps(Model.of(blocking), options).blocking(blocking.supportedCapabilities());
    }
    if (context.retrievalAugmentor != null) {
      context.retrievalAugmentor = new RetrievalStep(context.retrievalAugmentor, options);
    }
  }
}
