package dev.holdfast.session.langchain4j;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.record.StepNames;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.service.tool.AiServiceTool;
import dev.langchain4j.service.tool.DefaultToolExecutor;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;
import dev.langchain4j.service.tool.ToolService;
import java.io.IOError;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** LangChain4j's tool loop, with each executor replaced by one that follows the tool's policy. */
final class ServiceTools extends ToolService {
  private static final Call<String[]> FIND =
      Call.of(StepNames.FIND_TOOLS, String[].class).withRetries(3, Duration.ofSeconds(1));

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
                    tool.name(),
                    (_, executor) ->
                        executor instanceof DurableExecutor || executor instanceof DurableMethod
                            ? executor
                            : durable(tool, requireNonNull(executor))));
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
                      .toolExecutor(durable(tool.toolSpecification(), tool.toolExecutor()))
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

  private ToolExecutor durable(ToolSpecification tool, ToolExecutor executor) {
    ToolExecutor durable = new DurableExecutor(options, memories, Tools.schema(tool), executor);
    return executor instanceof DefaultToolExecutor method
        ? new DurableMethod(method, durable)
        : durable;
  }

  /**
   * The library reads a tool's annotations, such as its guardrails, only from an executor of this
   * type.
   */
  private static final class DurableMethod extends DefaultToolExecutor {
    private final DefaultToolExecutor method;
    private final ToolExecutor durable;

    DurableMethod(DefaultToolExecutor method, ToolExecutor durable) {
      super(method, method.originalMethod());
      this.method = method;
      this.durable = durable;
    }

    @Override
    public Class<?> targetClass() {
      return method.targetClass();
    }

    @Override
    public ToolExecutionResult executeWithContext(
        ToolExecutionRequest request, InvocationContext context) {
      return durable.executeWithContext(request, context);
    }

    @Override
    public CompletableFuture<ToolExecutionResult> executeAsync(
        ToolExecutionRequest request, InvocationContext context) {
      throw ModelSteps.notOnTheTurnsThread();
    }
  }
}
