package dev.holdfast.session.langchain4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Call;
import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Failure;
import dev.holdfast.session.NotApprovedException;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.UnusableResultException;
import dev.holdfast.session.internal.failure.Causes;
import dev.holdfast.session.internal.turn.Turns;
import dev.langchain4j.agent.tool.ReturnBehavior;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.exception.ToolArgumentsException;
import dev.langchain4j.exception.ToolExecutionException;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.service.tool.AiServiceTool;
import dev.langchain4j.service.tool.DefaultToolExecutor;
import dev.langchain4j.service.tool.ToolExecutionResult;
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
  static final String KEY = "holdfast.idempotency-key";

  /** Turns that are in format r1 gave the model an operator's words alone. */
  private static final String NAMES_RESOLUTIONS = "holdfast-chat-names-resolutions";

  private static final Call<Map<String, ReturnBehavior>> FIND =
      Call.of("find-tools", new TypeReference<Map<String, ReturnBehavior>>() {})
          .withRetries(3, Duration.ofSeconds(1));

  private final List<AiServiceTool> fixed;
  private final List<ToolProvider> providers;
  private final Map<String, Sessions<String, ?>> agents;
  private final Function<String, ToolPolicy> policies;
  private final Calls turn;
  private final UserMessage request;
  private final Supplier<List<ChatMessage>> messages;
  private volatile @Nullable Map<String, AiServiceTool> tools;

  Toolbox(
      List<AiServiceTool> fixed,
      List<ToolProvider> providers,
      Map<String, Sessions<String, ?>> agents,
      Function<String, ToolPolicy> policies,
      Calls turn,
      UserMessage request,
      Supplier<List<ChatMessage>> messages) {
    this.fixed = fixed;
    this.providers = providers;
    this.agents = agents;
    this.policies = policies;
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
  Map<String, ReturnBehavior> find(List<ToolExecutionRequest> calls) {
    return turn.step(
        FIND,
        calls.stream().map(ToolExecutionRequest::name).toList(),
        names ->
            names.stream()
                .distinct()
                .map(tools()::get)
                .filter(Objects::nonNull)
                .collect(Collectors.toMap(AiServiceTool::name, AiServiceTool::returnBehavior)));
  }

  /**
   * Runs one call durably, and gives its outcome as an element of the {@link History}.
   *
   * @param awaiting runs the wait for an approval
   * @param beforeCall runs once nothing stands in the way of the call
   */
  JsonNode run(
      ToolExecutionRequest call,
      Consumer<Function<Calls, Approval>> awaiting,
      Runnable beforeCall) {
    ToolPolicy policy = policies.apply(call.name());
    String arguments = Objects.requireNonNullElse(call.arguments(), "{}");
    Optional<String> misfit =
        fixed.stream()
            .filter(tool -> tool.name().equals(call.name()))
            .findFirst()
            .flatMap(tool -> Arguments.misfit(tool.toolSpecification(), arguments));
    if (misfit.isPresent() && !Turns.beganInR1(turn)) {
      // A step, so that a call which was recorded before its parameter was renamed diverges here.
      return History.error(
          call,
          turn.step("refuse-unknown-parameters", call.name(), String.class, name -> misfit.get()));
    }
    try {
      if (policy.needsApproval()) {
        JsonNode detail = Arguments.readable(arguments);
        Duration timeout = policy.approvalTimeout();
        awaiting.accept(calls ->
            timeout == null
                ? calls.awaitApproval(call.name(), detail)
                : calls.awaitApproval(call.name(), detail, timeout));
      }
      beforeCall.run();
      if (agents.containsKey(call.name())) {
        return AgentTools.ask(turn, agents.get(call.name()), call, arguments);
      }
      if (!policy.hasSideEffect()) {
        return turn.step(
            policy.call(call.name()), arguments, input -> execute(call, input, Map.of()));
      }
      JsonNode result =
          turn.effect(
              policy.call(call.name()),
              arguments,
              (input, key) -> execute(call, input, Map.of(KEY, key)));
      return turn.resolvedBy().isPresent() && turn.version(NAMES_RESOLUTIONS, 1) == 1
          ? History.text(
              "An operator confirmed that this call succeeded. "
                  + (result.isNull()
                      ? "Its result is not known."
                      : "Its result: "
                          + (result.isTextual() ? result.asText() : result.toString())))
          : History.asToolResult(result);
    } catch (NotApprovedException | SessionException.TooLarge e) {
      return History.error(call, String.valueOf(e.getMessage()));
    } catch (UnusableResultException e) {
      return History.text("The call succeeded, so do not repeat it. " + e.reason().message());
    } catch (CallFailedException e) {
      Failure failure = e.failure();
      return History.error(
          call,
          failure.type().equals(Resolution.Failed.TYPE) && turn.version(NAMES_RESOLUTIONS, 1) == 1
              ? ("An operator found that this call failed, and had no effect. " + failure.message())
                  .strip()
              : failure.message().isBlank() ? failure.type() : failure.message());
    }
  }

  private JsonNode execute(
      ToolExecutionRequest call, String arguments, Map<String, Object> parameters)
      throws Exception {
    AiServiceTool tool = stillOffered(call.name());
    ToolExecutionResult result;
    try {
      Optional<String> misfit = Arguments.misfit(tool.toolSpecification(), arguments);
      if (misfit.isPresent()) {
        throw new ToolArgumentsException(misfit.get());
      }
      result =
          tool.toolExecutor()
              .executeWithContext(
                  call.toBuilder().arguments(arguments).build(), context(parameters));
    } catch (ToolArgumentsException e) {
      throw new NotPerformedException(
          Causes.message(Objects.requireNonNullElse(e.getCause(), e)), e);
    } catch (ToolExecutionException e) {
      throw unwrapped(e);
    }
    if (result.isError()
        && tool.toolExecutor() instanceof DefaultToolExecutor
        && !parameters.isEmpty()) {
      throw new OutcomeUnknownException(
          "Its executor hid an exception. Build it with propagateToolExecutionExceptions(true). It said: "
              + result.resultText(),
          null);
    }
    List<Content> contents = result.resultContents();
    return !result.isError() && contents.size() == 1 && contents.get(0) instanceof TextContent only
        ? History.text(only.text())
        : History.element(
            ToolExecutionResultMessage.builder()
                .id(call.id())
                .toolName(call.name())
                .contents(contents)
                .isError(result.isError())
                .build());
  }

  /** Only a resumed turn can miss its tool. */
  private AiServiceTool stillOffered(String name) {
    try {
      return Optional.ofNullable(tools().get(name)).orElseThrow();
    } catch (RuntimeException e) {
      throw new NotPerformedException("Tool " + name + " is not available now", e);
    }
  }

  /** What the tool's own code threw. */
  private static Exception unwrapped(ToolExecutionException wrapper) {
    if (wrapper.getCause() instanceof Error error) {
      throw error;
    }
    return wrapper.getCause() instanceof Exception cause ? cause : wrapper;
  }

  private Map<String, AiServiceTool> tools() {
    Map<String, AiServiceTool> known = tools;
    if (known == null) {
      List<AiServiceTool> all = new ArrayList<>(fixed);
      for (ToolProvider provider : providers) {
        ToolProviderResult provided =
            provider.provideTools(
                ToolProviderRequest.builder()
                    .invocationContext(context(Map.of()))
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

  private InvocationContext context(Map<String, Object> parameters) {
    return InvocationContext.builder()
        .invocationId(
            UUID.nameUUIDFromBytes((turn.sessionId() + "/" + turn.number()).getBytes(UTF_8)))
        .interfaceName(DurableChat.class.getName())
        .methodName("run")
        .methodArgument(request.singleText())
        .userMessage(request)
        .chatMemoryId(turn.sessionId().name())
        .invocationParameters(InvocationParameters.from(parameters))
        .timestampNow()
        .build();
  }
}
