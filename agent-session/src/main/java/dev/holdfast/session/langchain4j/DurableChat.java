package dev.holdfast.session.langchain4j;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.session.Agent;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Calls;
import dev.holdfast.session.Session;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.StateView;
import dev.holdfast.session.Turn;
import dev.holdfast.session.chat.ChatBuilder;
import dev.holdfast.session.internal.chat.ChatOptions;
import dev.holdfast.session.internal.chat.Elements;
import dev.holdfast.session.internal.chat.History;
import dev.holdfast.session.internal.chat.ToolCall;
import dev.langchain4j.agent.tool.ReturnBehavior;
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
import dev.langchain4j.service.tool.AiServiceTool;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolService;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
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
  public static final String DEFAULT_MEMORY = ChatBuilder.DEFAULT_MEMORY;

  private final Model model;
  private final @Nullable SystemMessage system;
  private final List<AiServiceTool> tools;
  private final List<ToolProvider> providers;
  private final Map<String, Sessions<String, ?>> agents;
  private final boolean answersDuringApprovals;
  private final ChatOptions options;
  private final int maxModelCalls;

  private DurableChat(Builder builder, ChatOptions options) {
    this.options = options;
    model = builder.model;
    system = builder.system;
    tools = List.copyOf(builder.tools);
    providers = List.copyOf(builder.providers);
    agents = Map.copyOf(builder.agents);
    answersDuringApprovals = builder.answersDuringApprovals;

    maxModelCalls = builder.maxModelCalls;
  }

  public static Builder builder(ChatModel model) {
    return new Builder(Model.of(model));
  }

  /** The model's tokens go to {@link Session#progress}. */
  public static Builder builder(StreamingChatModel model) {
    return new Builder(Model.of(model));
  }

  /**
   * For a tool method that declares an {@link InvocationParameters} parameter, which the model does
   * not see.
   */
  public static String idempotencyKey(InvocationParameters parameters) {
    String key = parameters.get(Tools.KEY);
    if (key == null) {
      throw new IllegalStateException("Only a tool that runs as an effect has an idempotency key");
    }
    return key;
  }

  /** The whole conversation in {@code state}, without the system message. */
  public List<ChatMessage> messages(StateView state) {
    return ChatMessages.of(History.said(state.list(options.memory(), JsonNode.class)));
  }

  /**
   * Adds {@code request} to the conversation, and calls the model and its tools until it answers.
   */
  @Override
  public String run(Turn turn, String request) {
    return run((Calls) turn, request);
  }

  /**
   * The same in a branch. Chats in branches of one group each need a {@link ChatBuilder#memory} of
   * their own.
   */
  public String run(Calls turn, String request) {
    checkNotBlank(request);
    Exchange exchange = new Exchange(turn, options, request);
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
        new Toolbox(tools, providers, agents, options, turn, UserMessage.from(request), prompt);
    String digest = Hash.of(request.getBytes(UTF_8)).toString().substring(0, 16);
    for (int calls = 0; calls < maxModelCalls; calls++) {
      // What came since the request is recorded already, so the list's digest and the request's pin
      // the prompt.
      JsonNode element =
          turn.step(
              options.modelCall(),
              List.of(before, digest),
              input -> ChatMessages.element(ask(turn, prompt.get(), toolbox.specifications())));
      exchange.add(element);
      AiMessage answer = ChatMessages.answer(element);
      Optional<String> reply =
          answer.hasToolExecutionRequests()
              ? runTools(turn, toolbox, Elements.calls(element), exchange)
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
        .ask(
            turn,
            ChatRequest.builder().messages(messages).toolSpecifications(offered).build(),
            options)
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
            options.modelCall(),
            message,
            input -> {
              List<ChatMessage> messages =
                  prompt(exchange.before(), exchange.whileAwaitingApproval());
              messages.addAll(ChatMessages.of(History.said(exchange.asides())));
              messages.add(UserMessage.from(message));
              return ChatMessages.element(
                  AiMessage.from(
                      Objects.requireNonNullElse(ask(calls, messages, List.of()).text(), "")));
            });
    exchange.addAside(message, answer);
    return ChatMessages.answer(answer).text();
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
    messages.addAll(ChatMessages.of(History.said(History.shown(before, options.budget()))));
    messages.addAll(ChatMessages.of(History.said(exchange)));
    return messages;
  }

  /** Gives the reply if the tools' return behaviour ends the exchange. */
  private Optional<String> runTools(
      Calls turn, Toolbox toolbox, List<ToolCall> calls, Exchange exchange) {
    Map<String, ReturnBehavior> found = toolbox.find(calls);
    List<ToolExecutionResultMessage> results = new ArrayList<>();
    for (ToolCall call : calls) {
      JsonNode result =
          found.containsKey(call.name())
              ? toolbox.run(
                  call, approval -> awaitApproval(turn, exchange, approval), exchange::keep)
              : Elements.error(call, "There is no tool named " + call.name());
      exchange.addResult(result);
      results.add(ChatMessages.result(call, result));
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
    exchange.add(ChatMessages.element(AiMessage.from(last.text())));
    return Optional.of(last.text());
  }

  /** Only the model is required. */
  public static final class Builder extends ChatBuilder<Builder> {
    private final Model model;
    private final List<AiServiceTool> tools = new ArrayList<>();
    private final List<ToolProvider> providers = new ArrayList<>();

    private final Map<String, Sessions<String, ?>> agents = new HashMap<>();
    private boolean answersDuringApprovals;

    private @Nullable SystemMessage system;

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

    /** Fails an exchange that needs more. At first 100. */
    public Builder maxModelCalls(int calls) {
      maxModelCalls = atLeast(1, calls, "maxModelCalls");
      return this;
    }

    public DurableChat build() {
      ChatOptions options = options();
      options
          .strayPolicy(Toolbox.byName(tools).keySet())
          .filter(_ -> providers.isEmpty())
          .ifPresent(problem -> {
            throw new IllegalArgumentException(problem);
          });
      return new DurableChat(this, options);
    }

    @Override
    protected Builder self() {
      return this;
    }
  }
}
