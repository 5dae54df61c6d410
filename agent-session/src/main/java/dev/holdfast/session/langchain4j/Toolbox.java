package dev.holdfast.session.langchain4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Call;
import dev.holdfast.session.CallFailedException;
import dev.holdfast.session.NotApprovedException;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.Turn;
import dev.holdfast.session.internal.json.Mappers;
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
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import java.io.EOFException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tools of one run of a turn. Providers are the outside world, so they are asked only inside
 * steps and effects.
 */
final class Toolbox {
  static final String KEY = "holdfast.idempotency-key";
  private static final int MAX_CAUSES = 20;
  private static final Call<Map<String, ReturnBehavior>> FIND =
      Call.of("find-tools", new TypeReference<Map<String, ReturnBehavior>>() {})
          .withRetries(3, Duration.ofSeconds(1));

  private final List<AiServiceTool> fixed;
  private final List<ToolProvider> providers;
  private final Function<String, ToolPolicy> policies;
  private final Turn turn;
  private final UserMessage request;
  private final Supplier<List<ChatMessage>> messages;
  private volatile @Nullable Map<String, AiServiceTool> tools;

  Toolbox(
      List<AiServiceTool> fixed,
      List<ToolProvider> providers,
      Function<String, ToolPolicy> policies,
      Turn turn,
      UserMessage request,
      Supplier<List<ChatMessage>> messages) {
    this.fixed = fixed;
    this.providers = providers;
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

  /** Runs one call durably, and gives its outcome as an element of the {@link History}. */
  JsonNode run(ToolExecutionRequest call) {
    ToolPolicy policy = policies.apply(call.name());
    String arguments = Objects.requireNonNullElse(call.arguments(), "{}");
    try {
      if (policy.needsApproval()) {
        turn.awaitApproval(call.name(), readable(arguments));
      }
      return History.asToolResult(
          policy.hasSideEffect()
              ? turn.effect(
                  policy.call(call.name()),
                  arguments,
                  (input, key) -> execute(call, input, Map.of(KEY, key)))
              : turn.step(
                  policy.call(call.name()), arguments, input -> execute(call, input, Map.of())));
    } catch (NotApprovedException | SessionException.TooLarge e) {
      return History.error(call, String.valueOf(e.getMessage()));
    } catch (CallFailedException e) {
      return History.error(
          call, e.failure().message().isBlank() ? e.failure().type() : e.failure().message());
    }
  }

  private static JsonNode readable(String arguments) {
    try {
      return Mappers.read(
          Mappers.OWN
              .readerFor(JsonNode.class)
              .with(com.fasterxml.jackson.databind.DeserializationFeature.FAIL_ON_TRAILING_TOKENS),
          arguments.getBytes(UTF_8));
    } catch (UncheckedIOException e) {
      return History.text(arguments);
    }
  }

  private JsonNode execute(
      ToolExecutionRequest call, String arguments, Map<String, Object> parameters)
      throws Exception {
    AiServiceTool tool = stillOffered(call.name());
    ToolExecutionResult result;
    try {
      result =
          tool.toolExecutor()
              .executeWithContext(
                  call.toBuilder().arguments(arguments).build(), context(parameters));
    } catch (RuntimeException e) {
      throw failure(e);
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

  /**
   * Only a resumed turn can miss its tool, and an earlier run may have sent the call: that is no
   * plain failure.
   */
  private AiServiceTool stillOffered(String name) {
    try {
      return Optional.ofNullable(tools().get(name)).orElseThrow();
    } catch (RuntimeException e) {
      throw new OutcomeUnknownException("tool " + name + " is not available now", e);
    }
  }

  /**
   * A model that is told of a failure may call again under a new key, so a lost answer must count
   * as in doubt.
   */
  private static Exception failure(RuntimeException thrown) {
    for (Throwable cause :
        Stream.<Throwable>iterate(thrown, Objects::nonNull, Throwable::getCause)
            .limit(MAX_CAUSES)
            .toList()) {
      if (cause instanceof Error error) {
        throw error;
      }
      if (cause instanceof OutcomeUnknownException unknown) {
        return unknown;
      }
      if (cause instanceof ConnectException || cause instanceof HttpConnectTimeoutException) {
        break;
      }
      if (cause instanceof InterruptedException
          || cause instanceof TimeoutException
          || cause instanceof HttpTimeoutException
          || cause instanceof SocketTimeoutException
          || cause instanceof SocketException
          || cause instanceof EOFException) {
        return new OutcomeUnknownException(
            "its answer was lost (" + cause.getClass().getName() + ")", thrown);
      }
    }
    return (thrown instanceof ToolExecutionException || thrown instanceof ToolArgumentsException)
            && thrown.getCause() instanceof Exception cause
        ? cause
        : thrown;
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
