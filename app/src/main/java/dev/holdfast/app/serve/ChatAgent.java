package dev.holdfast.app.serve;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigUtil;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.holdfast.session.langchain4j.McpTools;
import dev.holdfast.session.langchain4j.ModelHttpClient;
import dev.holdfast.session.langchain4j.ToolPolicy;
import dev.holdfast.session.mcp.McpServer;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The agent that {@code holdfast.chat} describes, with the MCP servers that it has started. */
record ChatAgent(DurableChat loop, List<McpServer> servers) implements AutoCloseable {
  /** Empty if no model is configured. Otherwise its MCP servers must answer. */
  static Optional<ChatAgent> from(Config chat) {
    refuseUnknownKeys(
        chat,
        "holdfast.chat",
        ConfigFactory.defaultReference().getConfig("holdfast.chat").root().keySet());
    if (chat.getString("model.url").isEmpty()) {
      return Optional.empty();
    }
    DurableChat.Builder builder = describe(chat);
    List<McpServer> servers = new ArrayList<>();
    try {
      Set<String> offered = new TreeSet<>();
      for (String name : chat.getObject("mcp").keySet()) {
        McpServer server = server(name, chat.getConfig(ConfigUtil.joinPath("mcp", name)));
        servers.add(server);
        builder.toolProvider(new McpTools(server));
        for (String tool : toolsOf(server)) {
          if (!offered.add(tool)) {
            throw new IllegalArgumentException("Two MCP servers offer a tool named " + tool);
          }
        }
      }
      // A misspelt name would leave a tool without its approval.
      refuseUnknownKeys(chat.getConfig("tools"), "holdfast.chat.tools", offered);
      return Optional.of(new ChatAgent(builder.build(), servers));
    } catch (RuntimeException e) {
      servers.forEach(McpServer::close);
      throw e;
    }
  }

  private static McpServer server(String name, Config settings) {
    if (settings.hasPath("command") == settings.hasPath("url")) {
      throw new IllegalArgumentException(
          "holdfast.chat.mcp." + name + " needs either a command or a url");
    }
    return settings.hasPath("url")
        ? McpServer.http(name, URI.create(settings.getString("url")), strings(settings, "headers"))
        : McpServer.stdio(name, settings.getStringList("command"), strings(settings, "env"));
  }

  private static Map<String, String> strings(Config settings, String path) {
    Map<String, String> values = new HashMap<>();
    if (settings.hasPath(path)) {
      settings
          .getObject(path)
          .unwrapped()
          .forEach((key, value) -> values.put(key, String.valueOf(value)));
    }
    return values;
  }

  private static List<String> toolsOf(McpServer server) {
    try {
      return server.tools().stream().map(McpServer.Tool::name).toList();
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "MCP server " + server.name() + " did not list its tools. " + e.getMessage(), e);
    }
  }

  /** Contacts nothing. */
  static DurableChat.Builder describe(Config chat) {
    Config defaults = chat.getConfig("default-tool");
    DurableChat.Builder builder =
        model(chat.getConfig("model"))
            .window(chat.getInt("window"))
            .budget(chat.getInt("budget.tokens"), chat.getInt("budget.messages"))
            .maxResultChars(chat.getInt("max-result-chars"))
            .defaultPolicy(policy(defaults, "default-tool"));
    if (!chat.getString("system-message").isBlank()) {
      builder.systemMessage(chat.getString("system-message"));
    }
    for (String tool : chat.getObject("tools").keySet()) {
      String path = ConfigUtil.joinPath("tools", tool);
      builder.policy(tool, policy(chat.getConfig(path).withFallback(defaults), path));
    }
    return builder;
  }

  private static DurableChat.Builder model(Config model) {
    String url = model.getString("url");
    String name = model.getString("name");
    if (!url.matches("https?://\\S+") || name.isEmpty()) {
      throw new IllegalArgumentException(
          "holdfast.chat.model needs an http or https url, and a name");
    }
    String key = model.getString("api-key").isEmpty() ? null : model.getString("api-key");
    Duration timeout = model.getDuration("timeout");
    DurableChat.Builder builder =
        model.getBoolean("stream")
            ? DurableChat.builder(
                OpenAiStreamingChatModel.builder()
                    .baseUrl(url)
                    .modelName(name)
                    .apiKey(key)
                    .timeout(timeout)
                    .httpClientBuilder(new ModelHttpClient())
                    .returnThinking(true)
                    .sendThinking(true)
                    .build())
            : DurableChat.builder(
                OpenAiChatModel.builder()
                    .baseUrl(url)
                    .modelName(name)
                    .apiKey(key)
                    .timeout(timeout)
                    .httpClientBuilder(new ModelHttpClient())
                    .returnThinking(true)
                    .sendThinking(true)
                    .maxRetries(0)
                    .build());
    return builder
        .modelTimeout(timeout)
        .modelRetries(model.getInt("attempts"), Duration.ofSeconds(1));
  }

  private static ToolPolicy policy(Config tool, String path) {
    refuseUnknownKeys(
        tool, "holdfast.chat." + path, Set.of("side-effect", "in-doubt", "approval", "timeout"));
    InDoubt<String> inDoubt =
        switch (tool.getString("in-doubt")) {
          case "park" -> InDoubt.park();
          case "retry" -> InDoubt.sendAgain();
          default ->
              throw new IllegalArgumentException(
                  "holdfast.chat." + path + ".in-doubt is park or retry");
        };
    ToolPolicy policy =
        (tool.getBoolean("side-effect") ? ToolPolicy.effect() : ToolPolicy.readOnly())
            .withTimeout(tool.getDuration("timeout"))
            .whenInDoubt(inDoubt);
    return tool.getBoolean("approval") ? policy.withApproval() : policy;
  }

  private static void refuseUnknownKeys(Config config, String path, Set<String> known) {
    for (String key : config.root().keySet()) {
      if (!known.contains(key)) {
        throw new IllegalArgumentException(
            path + " names " + key + ", which is not one of " + new TreeSet<>(known));
      }
    }
  }

  @Override
  public void close() {
    servers.forEach(McpServer::close);
  }
}
