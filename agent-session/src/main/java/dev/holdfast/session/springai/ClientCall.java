package dev.holdfast.session.springai;

import dev.holdfast.session.Calls;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.chat.Memory;
import dev.holdfast.session.internal.chat.ToolCall;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ChatResponse;

/**
 * One call of a chat client, as its advisors, its memory and its tools share it. All of them run on
 * the turn's thread.
 */
final class ClientCall {
  private static final ScopedValue<ClientCall> CURRENT = ScopedValue.newInstance();

  final Calls turn = Calls.current();
  final ChatOptions options;
  final boolean hasMemoryAdvisor;
  private final boolean givesResults;

  /** Those of the model's last answer that have yet to run. A tool is not told its call's id. */
  private final Queue<ToolCall> asked = new ArrayDeque<>();

  private final Map<String, Memory> memories = new LinkedHashMap<>();

  ClientCall(ChatOptions options, boolean hasMemoryAdvisor, boolean givesResults) {
    this.givesResults = givesResults;
    this.options = options;
    this.hasMemoryAdvisor = hasMemoryAdvisor;
  }

  static ClientCall current() {
    return CURRENT.orElseThrow(() ->
        new IllegalStateException(
            "This is only for a client from DurableChatClient, during its call. Read a conversation from the session's state."));
  }

  <T, X extends Throwable> T run(ScopedValue.CallableOp<T, X> chain) throws X {
    return ScopedValue.where(CURRENT, this).call(chain);
  }

  Memory memory(String id) {
    return memories.computeIfAbsent(
        id, _ -> new Memory(turn, options.memoryOf(turn, id), options, givesResults));
  }

  /** Null if no advisor has used the session's memory. */
  @Nullable Memory memory() {
    return memories.values().stream().findFirst().orElse(null);
  }

  void answered(ChatResponse response) {
    asked.clear();
    response
        .getResults()
        .forEach(result ->
            result
                .getOutput()
                .getToolCalls()
                .forEach(call -> asked.add(SpringMessages.call(call))));
  }

  @Nullable String takeId(String offeredName) {
    ToolCall next = asked.poll();
    while (next != null && !next.name().equals(offeredName)) {
      next = asked.poll();
    }
    return next == null ? null : next.id();
  }
}
