package dev.holdfast.session;

import dev.holdfast.session.chat.ChatBuilder;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;

/** Tests of chats, each with a server of its own. */
abstract class OnModelServer extends OnSharedNode {
  static final String ALL = "dev.holdfast.session.Chat#all";
  static final String BLOCKING = "dev.holdfast.session.Chat#blocking";
  static final String STREAMING = "dev.holdfast.session.Chat#streaming";
  static final String FIVE = "{\"cents\":5}";

  private static final AtomicInteger AGENTS = new AtomicInteger();

  final ModelServer server = new ModelServer();
  final List<String> keys = new CopyOnWriteArrayList<>();
  final TestTool pay =
      new TestTool(
          "pay",
          _ -> {
            keys.add(CurrentCall.idempotencyKey());
            return "payment " + keys.size();
          });

  @AfterEach
  void stopServer() {
    server.close();
  }

  static Session<String, String> session(Agent<String, String> agent) {
    return node.session("agent" + AGENTS.incrementAndGet(), agent);
  }

  final Session<String, String> session(
      Chat chat, Consumer<ChatBuilder<?>> options, TestTool... tools) {
    return session(chat.agent(new Chat.Parts(server, options, tools)));
  }
}
