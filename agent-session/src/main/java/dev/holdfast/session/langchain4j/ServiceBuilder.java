package dev.holdfast.session.langchain4j;

import dev.holdfast.session.internal.chat.ChatOptions;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.memory.chat.ChatMemoryProvider;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.service.AiServiceContext;
import dev.langchain4j.service.AiServices;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * LangChain4j's own builder, with each part that reaches outside the turn replaced by a durable
 * one.
 */
final class ServiceBuilder<T> extends AiServices<T> {
  private final ChatOptions options;
  private final ServiceMemories memories;
  private final ServiceTools tools;

  /** What an earlier build made, which must not be wrapped again. */
  private final Set<Object> durable = Collections.newSetFromMap(new IdentityHashMap<>());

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
    replaceParts();
    Stream.of(context.chatModel, context.streamingChatModel).forEach(durable::add);
    return AiServices.<T>builder(context).build();
  }

  private void replaceParts() {
    tools.makeDurable();
    ChatModel blocking = context.chatModel;
    StreamingChatModel streaming = context.streamingChatModel;
    if (streaming != null && !durable.contains(streaming)) {
      ModelSteps steps = new ModelSteps(Model.of(streaming), options);
      context.streamingChatModel = steps.streaming(streaming.supportedCapabilities());
      context.chatModel =
          blocking == null ? steps.blocking(streaming.supportedCapabilities()) : blocking;
    }
    if (blocking != null && !durable.contains(blocking)) {
      context.chatModel =
          new ModelSteps(Model.of(blocking), options).blocking(blocking.supportedCapabilities());
    }
    if (context.retrievalAugmentor != null
        && !(context.retrievalAugmentor instanceof RetrievalStep)) {
      context.retrievalAugmentor = new RetrievalStep(context.retrievalAugmentor, options);
    }
  }
}
