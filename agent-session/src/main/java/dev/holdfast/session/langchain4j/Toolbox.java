package dev.holdfast.session.langchain4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.internal.chat.Arguments;
import dev.holdfast.session.internal.chat.BadArgumentsException;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.ToolCall;
import dev.holdfast.session.internal.chat.ToolRun;
import dev.holdfast.session.internal.record.StepNames;
import dev.langchain4j.agent.tool.ReturnBehavior;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.service.tool.AiServiceTool;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The tools of one run of a turn. Providers are the outside world, so they are asked only inside
 * steps and effects.
 */
final class Toolbox {

  private static final Call<Map<String, ReturnBehavior>> FIND =
      Call.of(StepNames.FIND_TOOLS, new TypeReference<Map<String, ReturnBehavior>>() {})
          .withRetries(3, Duration.ofSeconds(1));

  private final List<AiServiceTool> fixed;
  private final List<ToolProvider> providers;
  private final Map<String, Sessions<String, ?>> agents;
  private final ChatOptions options;
  private final Calls turn;
  private final UserMessage request;
  private final Supplier<List<ChatMessage>> messages;
  private volatile @Nullable Map<String, AiServiceTool> tools;

  Toolbox(
      List<AiServiceTool> fixed,
      List<ToolProvider> providers,
      Map<String, Sessions<String, ?>> agents,
      ChatOptions options,
      Calls turn,
      UserMessage request,
      Supplier<List<ChatMessage>> messages) {
    this.fixed = fixed;
    this.providers = providers;
    this.agents = agents;
    this.options = options;
    this.turn = turn;
    this.request = request;
    this.messages = messages;
  }

  /** What the model is offered. Call it inside a step. */
  List<ToolSpecification> specifications() {
    if (providers.stream().anyMatch(ToolProvider::isDynamic)) {
      tools = null;
    }
    return tools().values().stream().map(AiServiceTool::toolSpecification).toList();
  }

  /** Which of the wanted tools exist. It is recorded, because a provider's answer may change. */
  Map<String, ReturnBehavior> find(List<ToolCall> calls) {
    return turn.step(
        FIND,
        calls.stream().map(ToolCall::name).toList(),
        names ->
            names.stream()
                .distinct()
                .map(tools()::get)
                .filter(Objects::nonNull)
                .collect(Collectors.toMap(AiServiceTool::name, AiServiceTool::returnBehavior)));
  }

  /**
   * Runs one call durably, and gives its outcome as one of {@link Elements}.
   *
   * @param awaiting runs the wait for an approval
   * @param beforeCall runs once nothing stands in the way of the call
   */
  JsonNode run(ToolCall call, Consumer<Function<Calls, Approval>> awaiting, Runnable beforeCall) {
    JsonNode schema =
        fixed.stream()
            .filter(tool -> tool.name().equals(call.name()))
            .findFirst()
            .map(tool -> Tools.schema(tool.toolSpecification()))
            .orElseGet(Elements::object);
    ToolRun run = new ToolRun(turn, options.policy(call.name()), call);
    return run.run(
            schema,
            awaiting,
            () -> {
              beforeCall.run();
              return agents.containsKey(call.name())
                  ? AgentTools.ask(turn, agents.get(call.name()), call)
                  : run.perform(() -> execute(call));
            })
        .element();
  }

  private JsonNode execute(ToolCall call) throws Exception {
    AiServiceTool tool = stillOffered(call.name());
    Optional<String> misfit =
        Arguments.misfit(Tools.schema(tool.toolSpecification()), call.arguments());
    if (misfit.isPresent()) {
      throw new BadArgumentsException(misfit.get(), null);
    }
    return Tools.execute(tool.toolExecutor(), call, context());
  }

  /** Only a resumed turn can miss its tool. */
  private AiServiceTool stillOffered(String name) {
    try {
      return Optional.ofNullable(tools().get(name)).orElseThrow();
    } catch (RuntimeException e) {
      throw new NotPerformedException("Tool " + name + " is not available now", e);
    }
  }

  private Map<String, AiServiceTool> tools() {
    Map<String, AiServiceTool> known = tools;
    if (known == null) {
      List<AiServiceTool> all = new ArrayList<>(fixed);
      for (ToolProvider provider : providers) {
        ToolProviderResult provided =
            provider.provideTools(
                ToolProviderRequest.builder()
                    .invocationContext(context())
                    .userMessage(request)
                    .messages(messages.get())
                    .build());
        if (provided != null) {
          all.addAll(provided.aiServiceTools());
        }
      }
      known = byName(all);
      tools = known;
    }
    return known;
  }

  static Map<String, AiServiceTool> byName(List<AiServiceTool> all) {
    Map<String, AiServiceTool> named = new TreeMap<>();
    for (AiServiceTool tool : all) {
      if (named.put(tool.name(), tool) != null) {
        throw new IllegalArgumentException("Two tools are named " + tool.name());
      }
    }
    return named;
  }

  private InvocationContext context() {
    return InvocationContext.builder()
        .invocationId(
            UUID.nameUUIDFromBytes((turn.sessionId() + "/" + turn.number()).getBytes(UTF_8)))
        .interfaceName(DurableChat.class.getName())
        .methodName("run")
        .methodArgument(request.singleText())
        .userMessage(request)
        .chatMemoryId(turn.sessionId().name())
        .invocationParameters(new InvocationParameters())
        .timestampNow()
        .build();
  }
}
