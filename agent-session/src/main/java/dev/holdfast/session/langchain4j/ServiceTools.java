package dev.holdfast.session.langchain4j;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.ToolCall;
import dev.holdfast.session.internal.chat.ToolRun;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.exception.ToolArgumentsException;
import dev.langchain4j.exception.ToolExecutionException;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.service.tool.AiServiceTool;
import dev.langchain4j.service.tool.DefaultToolExecutor;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import dev.langchain4j.service.tool.ToolService;
import java.io.IOError;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** LangChain4j's tool loop, with each executor replaced by one that follows the tool's policy. */
final class ServiceTools extends ToolService {
  private static final Call<String[]> FIND =
      Call.of("find-tools", String[].class).withRetries(3, Duration.ofSeconds(1));

  /** The library's guardrails may be yet to change the result itself. */
  private static final JsonNode RAN =
      Elements.text(
          "This call was made, so do not repeat it. The turn ended before its result was passed on.");

  private final ChatOptions options;
  private final ServiceMemories memories;

  ServiceTools(ChatOptions options, ServiceMemories memories) {
    this.options = options;
    this.memories = memories;
  }

  /** Call it when all tools have been added. */
  void makeDurable() {
    options
        .strayPolicy(toolExecutors().keySet())
        .filter(_ -> toolProviders().isEmpty())
        .ifPresent(problem -> {
          throw new IllegalArgumentException(problem);
        });
    toolSpecifications()
        .forEach(tool ->
            toolExecutors()
                .compute(
                    tool.name(), (_, executor) -> new Durable(tool, requireNonNull(executor))));
  }

  @Override
  public void toolProvider(@Nullable ToolProvider provider) {
    if (provider != null) {
      super.toolProvider(new Provider(provider));
    }
  }

  @Override
  public void toolProviders(@Nullable Collection<ToolProvider> providers) {
    if (providers != null) {
      providers.forEach(this::toolProvider);
    }
  }

  /** A turn's calls have one order, so they run one after another. */
  @Override
  public void executeToolsConcurrently() {}

  @Override
  public void executeToolsConcurrently(Executor executor) {}

  @Override
  public void compensateOnToolErrors(boolean compensate) {
    if (compensate) {
      throw new IllegalArgumentException(
          "LangChain4j's compensations are no effects, so a turn that resumes would repeat them. Use Calls.onFailure.");
    }
  }

  /**
   * A provider is asked on each run, since executors cannot be stored. The names are recorded, so
   * that a replay has the same tools.
   */
  private final class Provider implements ToolProvider {
    private final ToolProvider provider;

    Provider(ToolProvider provider) {
      this.provider = provider;
    }

    @Override
    public boolean isDynamic() {
      return provider.isDynamic();
    }

    @Override
    public ToolProviderResult provideTools(ToolProviderRequest request) {
      Map<String, AiServiceTool> found = new LinkedHashMap<>();
      String[] names =
          Calls.current()
              .step(
                  FIND,
                  "",
                  _ -> {
                    found.putAll(ask(request));
                    return found.keySet().toArray(String[]::new);
                  });
      if (found.size() < names.length) {
        try {
          found.putAll(ask(request));
        } catch (RuntimeException e) {
          // An Error, so that the turn is tried again later and does not fail.
          throw new IOError(e);
        }
      }
      return new ToolProviderResult(
          Stream.of(names)
              .map(name -> requireNonNullElseGet(found.get(name), () -> gone(name)))
              .map(tool ->
                  tool.toBuilder()
                      .toolExecutor(new Durable(tool.toolSpecification(), tool.toolExecutor()))
                      .toolSource(tool.toolSource())
                      .hints(tool.hints())
                      .requiresApproval(tool.requiresApproval())
                      .build())
              .toList());
    }

    private Map<String, AiServiceTool> ask(ToolProviderRequest request) {
      Map<String, AiServiceTool> tools = new LinkedHashMap<>();
      Optional.ofNullable(provider.provideTools(request))
          .ifPresent(
              result -> result.aiServiceTools().forEach(tool -> tools.put(tool.name(), tool)));
      return tools;
    }

    private static AiServiceTool gone(String name) {
      return AiServiceTool.builder()
          .toolSpecification(ToolSpecification.builder().name(name).build())
          .toolExecutor((_, _) -> {
            throw new NotPerformedException("Tool " + name + " is not available now");
          })
          .build();
    }
  }

  private final class Durable implements ToolExecutor {
    private final JsonNode schema;
    private final ToolExecutor executor;

    Durable(ToolSpecification tool, ToolExecutor executor) {
      this.schema = Tools.schema(tool);
      this.executor = executor;
    }

    @Override
    public String execute(ToolExecutionRequest request, Object memoryId) {
      return executeWithContext(
              request,
              InvocationContext.builder()
                  .chatMemoryId(memoryId)
                  .invocationParameters(new InvocationParameters())
                  .build())
          .resultText();
    }

    @Override
    public ToolExecutionResult executeWithContext(
        ToolExecutionRequest request, InvocationContext context) {
      ToolCall call = ChatMessages.call(request);
      ToolRun.Outcome outcome =
          new ToolRun(Calls.current(), options.policy(call.name()), call)
              .run(
                  schema,
                  memories.of(context),
                  _ -> RAN,
                  () -> Tools.execute(executor, call, context));
      ToolExecutionResultMessage result = ChatMessages.result(call, outcome.element());
      if (outcome.failure() != null) {
        // Thrown, so that the service's own error handlers decide what the model is told.
        throw outcome.hadBadArguments()
            ? new ToolArgumentsException(result.text())
            : new ToolExecutionException(result.text());
      }
      return ToolExecutionResult.builder()
          .resultContents(result.contents())
          .isError(Boolean.TRUE.equals(result.isError()))
          .attributes(result.attributes())
          .result(value(outcome.element()))
          .build();
    }

    /**
     * What a tool's method returned, as far as its text tells. A service returns that of an
     * immediate tool.
     */
    private @Nullable Object value(JsonNode element) {
      if (!element.isTextual()
          || !(executor instanceof DefaultToolExecutor method)
          || method.originalMethod().getReturnType() == void.class) {
        return null;
      }
      Type type = method.originalMethod().getGenericReturnType();
      try {
        return type == String.class
            ? element.asText()
            : dev.langchain4j.internal.Json.fromJson(element.asText(), type);
      } catch (RuntimeException notItsOwnText) {
        return null;
      }
    }
  }
}
