package dev.holdfast.session.langchain4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.session.Agent;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Limit;
import dev.holdfast.session.Retry;
import dev.holdfast.session.Session;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.StateView;
import dev.holdfast.session.Turn;
import dev.langchain4j.agent.tool.ReturnBehavior;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.service.tool.AiServiceTool;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolService;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A tool-calling loop in which each model call is a step, each tool call an effect, and the chat
 * memory a list in session state. Register it as an agent, or call {@link #run} from a turn's own
 * code.
 */
public final class DurableChat implements Agent<String, String> {
  /** The state list that holds the conversation, unless the builder names another. */
  public static final String DEFAULT_MEMORY = "chat";

  private interface Model {
    ChatResponse chat(ChatRequest request, Consumer<String> tokens) throws Exception;
  }

  private final Model model;
  private final @Nullable SystemMessage system;
  private final List<AiServiceTool> tools;
  private final List<ToolProvider> providers;
  private final Map<String, Sessions<String, ?>> agents;
  private final boolean answersDuringApprovals;
  private final Map<String, ToolPolicy> policies;
  private final ToolPolicy defaultPolicy;
  private final Call<JsonNode> modelCall;
  private final String memory;
  private final int window;
  private final int maxModelCalls;

  private DurableChat(Builder builder) {
    model = builder.model;
    system = builder.system;
    tools = List.copyOf(builder.tools);
    providers = List.copyOf(builder.providers);
    agents = Map.copyOf(builder.agents);
    answersDuringApprovals = builder.answersDuringApprovals;
    policies = Map.copyOf(builder.policies);
    defaultPolicy = builder.defaultPolicy;
    modelCall = builder.modelCall;
    memory = builder.memory;
    window = builder.window;
    maxModelCalls = builder.maxModelCalls;
  }

  public static Builder builder(ChatModel model) {
    return new Builder((request, tokens) -> model.chat(request));
  }

  /** The model's tokens go to {@link Session#progress}. */
  public static Builder builder(StreamingChatModel model) {
    return new Builder((request, tokens) -> StreamedAnswer.of(model, request, tokens));
  }

  /**
   * For a tool method that declares an {@link InvocationParameters} parameter, which the model does
   * not see.
   */
  public static String idempotencyKey(InvocationParameters parameters) {
    String key = parameters.get(Toolbox.KEY);
    if (key == null) {
      throw new IllegalStateException(
          "Only a tool that DurableChat runs as an effect has an idempotency key");
    }
    return key;
  }

  /** The whole conversation in {@code state}, without the system message. */
  public List<ChatMessage> messages(StateView state) {
    return History.messages(state.list(memory, JsonNode.class), Integer.MAX_VALUE);
  }

  /**
   * Adds {@code request} to the conversation, and calls the model and its tools until it answers.
   */
  @Override
  public String run(Turn turn, String request) {
    return run((Calls) turn, request);
  }

  /**
   * The same in a branch. Chats in branches of one group each need a {@link Builder#memory} of
   * their own.
   */
  public String run(Calls turn, String request) {
    checkNotBlank(request);
    Exchange exchange = new Exchange(turn, memory, request);
    try {
      String reply = converse(turn, request, exchange);
      exchange.finish();
      return reply;
    } catch (RuntimeException e) {
      exchange.failed();
      throw e;
    }
  }

  private String converse(Calls turn, String request, Exchange exchange) {
    List<JsonNode> before = exchange.before();
    Supplier<List<ChatMessage>> prompt = () -> prompt(before, exchange.elements());
    Toolbox toolbox =
        new Toolbox(
            tools,
            providers,
            agents,
            name -> policies.getOrDefault(name, defaultPolicy),
            turn,
            UserMessage.from(request),
            prompt);
    String digest = Hash.of(request.getBytes(UTF_8)).toString().substring(0, 16);
    for (int calls = 0; calls < maxModelCalls; calls++) {
      // What came since the request is recorded already, so the list's digest and the request's pin
      // the prompt.
      JsonNode element =
          turn.step(
              modelCall,
              List.of(before, digest),
              input -> History.element(ask(turn, prompt.get(), toolbox.specifications())));
      exchange.add(element);
      AiMessage answer = History.answer(element);
      Optional<String> reply =
          answer.hasToolExecutionRequests()
              ? runTools(turn, toolbox, answer.toolExecutionRequests(), exchange)
              : Optional.of(Objects.requireNonNullElse(answer.text(), ""));
      if (reply.isPresent()) {

        return reply.get();
      }
    }
    throw new IllegalStateException(
        "The model still asks for tools after "
            + maxModelCalls
            + " calls, the most that maxModelCalls allows");
  }

  private AiMessage ask(Calls turn, List<ChatMessage> messages, List<ToolSpecification> offered)
      throws Exception {
    return model
        .chat(
            ChatRequest.builder().messages(messages).toolSpecifications(offered).build(),
            turn::progress)
        .aiMessage();
  }

  private void awaitApproval(Calls turn, Exchange exchange, Function<Calls, Approval> approval) {
    if (answersDuringApprovals) {
      turn.whileAnswering(
          String.class, (calls, message) -> answerAside(calls, exchange, message), approval::apply);
    } else {
      var _ = approval.apply(turn);
    }
  }

  /** The model is offered no tool, since the turn's own call is still open. */
  private String answerAside(Calls calls, Exchange exchange, String message) {
    checkNotBlank(message);
    JsonNode answer =
        calls.step(
            modelCall,
            message,
            input -> {
              List<ChatMessage> messages =
                  prompt(exchange.before(), exchange.whileAwaitingApproval());
              messages.addAll(History.messages(exchange.asides(), Integer.MAX_VALUE));
              messages.add(UserMessage.from(message));
              return History.element(
                  AiMessage.from(
                      Objects.requireNonNullElse(ask(calls, messages, List.of()).text(), "")));
            });
    exchange.addAside(message, answer);
    return History.answer(answer).text();
  }

  private static void checkNotBlank(String message) {
    if (message.isBlank()) {
      throw new IllegalArgumentException("A chat message cannot be blank");
    }
  }

  private List<ChatMessage> prompt(List<JsonNode> before, List<JsonNode> exchange) {
    List<ChatMessage> messages = new ArrayList<>();
    if (system != null) {
      messages.add(system);
    }
    if (window > 0) {
      messages.addAll(History.messages(before, window));
    }
    messages.addAll(History.messages(exchange, 1));
    return messages;
  }

  /** Gives the reply if the tools' return behaviour ends the exchange. */
  private Optional<String> runTools(
      Calls turn, Toolbox toolbox, List<ToolExecutionRequest> calls, Exchange exchange) {
    Map<String, ReturnBehavior> found = toolbox.find(calls);
    List<ToolExecutionResultMessage> results = new ArrayList<>();
    for (ToolExecutionRequest call : calls) {
      JsonNode result =
          found.containsKey(call.name())
              ? toolbox.run(
                  call, approval -> awaitApproval(turn, exchange, approval), exchange::keep)
              : History.error(call, "There is no tool named " + call.name());
      exchange.addResult(result);
      results.add(History.result(call, result));
    }
    ToolExecutionResultMessage last = results.getLast();
    if (!last.hasSingleText()
        || !ToolService.shouldReturnImmediately(
            results.stream().anyMatch(result -> Boolean.TRUE.equals(result.isError())),
            calls.stream()
                .map(call -> found.getOrDefault(call.name(), ReturnBehavior.TO_LLM))
                .toList())) {
      return Optional.empty();
    }
    exchange.add(History.element(AiMessage.from(last.text())));
    return Optional.of(last.text());
  }

  /** Only the model is required. */
  public static final class Builder {
    private final Model model;
    private final List<AiServiceTool> tools = new ArrayList<>();
    private final List<ToolProvider> providers = new ArrayList<>();
    private final Map<String, ToolPolicy> policies = new TreeMap<>();
    private final Map<String, Sessions<String, ?>> agents = new HashMap<>();
    private boolean answersDuringApprovals;
    private ToolPolicy defaultPolicy = ToolPolicy.effect();
    private @Nullable SystemMessage system;
    private Call<JsonNode> modelCall =
        Call.of("model", JsonNode.class).withTimeout(Duration.ofMinutes(10));
    private String memory = DEFAULT_MEMORY;
    private int window = Integer.MAX_VALUE;
    private int maxModelCalls = 100;

    private Builder(Model model) {
      this.model = model;
    }

    /** Not stored, so a deployment can change it in running sessions. */
    public Builder systemMessage(String text) {
      system = SystemMessage.from(text);
      return this;
    }

    /** Objects with {@code @Tool} methods. */
    public Builder tools(Object... objects) {
      for (Object object : objects) {
        tools.addAll(ToolService.findTools(object));
      }
      return this;
    }

    /** Such as an {@code McpToolProvider}. */
    public Builder toolProvider(ToolProvider provider) {
      providers.add(provider);
      return this;
    }

    /**
     * Offers another agent as a tool that takes a request in words. Each call is a {@link
     * Calls#ask} to the session that is named after this one, so the two keep one conversation. Of
     * its policy, only the approval applies.
     */
    public Builder agentTool(String name, String description, Sessions<String, ?> agent) {
      tools.add(AgentTools.tool(name, description));
      agents.put(name, agent);
      return this;
    }

    /**
     * While a tool awaits its approval, the model answers the session's further messages, without
     * tools. They enter the memory after the exchange that waited. For an agent that takes and
     * gives text.
     */
    public Builder answerDuringApprovals() {
      answersDuringApprovals = true;
      return this;
    }

    /** For each attempt at a model call. */
    public Builder modelLimit(Limit limit) {
      modelCall = modelCall.withLimit(limit);
      return this;
    }

    public Builder policy(String toolName, ToolPolicy policy) {
      policies.put(toolName, policy);
      return this;
    }

    /** For tools with no policy of their own. At first {@link ToolPolicy#effect}. */
    public Builder defaultPolicy(ToolPolicy policy) {
      defaultPolicy = policy;
      return this;
    }

    /** For one attempt at a model call. At first ten minutes. */
    public Builder modelTimeout(Duration timeout) {
      modelCall = modelCall.withTimeout(timeout);
      return this;
    }

    /** On top of the client's own retries. At first one attempt. */
    public Builder modelRetries(int attempts, Duration backoff) {
      return modelRetries(Retry.upTo(attempts, backoff));
    }

    public Builder modelRetries(Retry retry) {
      modelCall = modelCall.withRetries(retry);
      return this;
    }

    /** Names the state list, so that one session can hold several conversations. */
    public Builder memory(String list) {
      memory = list;
      return this;
    }

    /** Shows the model only this many earlier exchanges. All are still kept. */
    public Builder window(int exchanges) {
      window = atLeast(0, exchanges, "window");
      return this;
    }

    /** Fails an exchange that needs more. At first 100. */
    public Builder maxModelCalls(int calls) {
      maxModelCalls = atLeast(1, calls, "maxModelCalls");
      return this;
    }

    public DurableChat build() {
      Set<String> names = Toolbox.byName(tools).keySet();
      for (String name : policies.keySet()) {
        // A misspelt name would leave a tool without its approval.
        if (providers.isEmpty() && !names.contains(name)) {
          throw new IllegalArgumentException(
              "There is a policy for " + name + ", but the tools are " + names);
        }
      }
      return new DurableChat(this);
    }

    private static int atLeast(int least, int value, String what) {
      if (value < least) {
        throw new IllegalArgumentException(what + " must be at least " + least);
      }
      return value;
    }
  }
}
