package dev.holdfast.session.langchain4j;

import dev.holdfast.session.Calls;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.chat.Memory;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.service.memory.ChatMemoryService;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Gives each call of a service its session's conversation. */
final class ServiceMemories extends ChatMemoryService {
  private final ChatOptions options;

  /** Each run of a turn or a branch has a thread of its own, so this ends with it. */
  @SuppressWarnings("ThreadLocalUsage") // One for each service.
  private final ThreadLocal<Map<UUID, View>> invocations = ThreadLocal.withInitial(HashMap::new);

  ServiceMemories(ChatOptions options) {
    super(DurableAiServices.SESSION_MEMORY);
    this.options = options;
  }

  @Override
  public ChatMemory getOrCreateInvocationChatMemory(InvocationContext invocation) {
    return invocations
        .get()
        .computeIfAbsent(
            invocation.invocationId(), _ -> getOrCreateChatMemory(invocation.chatMemoryId()));
  }

  @Override
  public View getOrCreateChatMemory(Object id) {
    Calls turn = Calls.current();
    return new View(id, new Memory(turn, options.memoryOf(turn, id), options, true));
  }

  @Override
  public ChatMemory getChatMemory(Object id) {
    return getOrCreateChatMemory(id);
  }

  @Override
  public ChatMemory evictChatMemory(Object id) {
    ChatMemory memory = getOrCreateChatMemory(id);
    memory.clear();
    return memory;
  }

  /** Null if the service has no memory. */
  @Nullable Memory of(InvocationContext invocation) {
    View view = invocations.get().get(invocation.invocationId());
    return view == null ? null : view.memory;
  }

  /** The system message is not stored, so a deployment can change it in running sessions. */
  static final class View implements ChatMemory {
    private final Object id;
    private final Memory memory;
    private @Nullable SystemMessage system;

    private View(Object id, Memory memory) {
      this.id = id;
      this.memory = memory;
    }

    @Override
    public Object id() {
      return id;
    }

    @Override
    public void add(ChatMessage message) {
      if (message instanceof SystemMessage given) {
        system = given;
      } else {
        memory.add(ChatMessages.element(message), message instanceof ToolExecutionResultMessage);
      }
    }

    @Override
    public List<ChatMessage> messages() {
      List<ChatMessage> messages = ChatMessages.of(memory.shown());
      if (system != null) {
        messages.addFirst(system);
      }
      return messages;
    }

    /** The library rewrites the end of what it was shown. What lies before that stays. */
    @Override
    public void set(Iterable<ChatMessage> messages) {
      List<ChatMessage> shown = ChatMessages.of(memory.shown());
      List<ChatMessage> given =
          StreamSupport.stream(messages.spliterator(), false)
              .filter(message -> !(message instanceof SystemMessage))
              .toList();
      int same = 0;
      while (same < Math.min(shown.size(), given.size())
          && shown.get(same).equals(given.get(same))) {
        same++;
      }
      memory.dropLast(same == 0 ? Integer.MAX_VALUE : shown.size() - same);
      given.subList(same, given.size()).forEach(this::add);
    }

    @Override
    public CompletableFuture<List<ChatMessage>> messagesAsync() {
      throw ModelSteps.notOnTheTurnsThread();
    }

    @Override
    public CompletableFuture<Void> addAsync(List<ChatMessage> messages) {
      throw ModelSteps.notOnTheTurnsThread();
    }

    @Override
    public void clear() {
      memory.dropLast(Integer.MAX_VALUE);
    }
  }
}
