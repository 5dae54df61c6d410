package dev.holdfast.session;

import dev.holdfast.session.chat.ChatBuilder;
import dev.holdfast.session.mcp.McpServer;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** One way to chat: an adapter on one of its library's real clients. */
record Chat(Adapter adapter, boolean anthropic, boolean streams) {
  enum Adapter {
    DURABLE_CHAT,
    AI_SERVICES,
    CHAT_CLIENT
  }

  /** With {@code mcp}, the tools are that server's. */
  record Parts(
      ModelServer server,
      String system,
      List<TestTool> tools,
      McpServer mcp,
      Consumer<ChatBuilder<?>> options) {
    Parts(ModelServer server, Consumer<ChatBuilder<?>> options, TestTool... tools) {
      this(server, "Be brief", List.of(tools), null, options);
    }
  }

  static Stream<Chat> all() {
    return Stream.of(Adapter.values())
        .flatMap(adapter ->
            Stream.of(false, true)
                .flatMap(anthropic ->
                    Stream.of(false, true).map(streams -> new Chat(adapter, anthropic, streams))));
  }

  static Stream<Chat> streaming() {
    return all().filter(Chat::streams);
  }

  static Stream<Chat> blocking() {
    return all().filter(chat -> !chat.streams);
  }

  Agent<String, String> agent(Parts parts) {
    return switch (adapter) {
      case DURABLE_CHAT -> LangChainModels.durableChat(this, parts);
      case AI_SERVICES -> LangChainModels.aiServices(this, parts);
      case CHAT_CLIENT -> SpringModels.chatClient(this, parts);
    };
  }

  /** The same conversation on the library alone. */
  UnaryOperator<String> withoutHoldfast(Parts parts) {
    return adapter == Adapter.CHAT_CLIENT
        ? SpringModels.withoutHoldfast(this, parts)
        : LangChainModels.withoutHoldfast(this, parts);
  }
}
