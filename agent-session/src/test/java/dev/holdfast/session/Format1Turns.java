package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.holdfast.session.langchain4j.ToolPolicy;
import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.invocation.InvocationParameters;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;

/**
 * Agents that use only the API of the release that wrote format 1. Run against that release, {@link
 * #main} leaves one unfinished turn of each kind: that made the stores in {@code format1/}.
 */
final class Format1Turns {
  /** Each tool call, as its session, its input and its key. */
  final List<String> sent = new CopyOnWriteArrayList<>();

  final Map<String, Session<String, String>> sessions = new LinkedHashMap<>();
  private final Map<String, AgentDefinition<String, String>> agents = new LinkedHashMap<>();
  private final boolean troubled;

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
  @JsonSubTypes(@JsonSubTypes.Type(Hotel.class))
  sealed interface Leg {}

  record Hotel(String city) implements Leg {}

  public record Bank(Calls.Tool<String, String> tool) {
    @Tool("Pays")
    public String pay(
        @P(name = "what", value = "What for") String what, InvocationParameters parameters)
        throws Exception {
      return tool.run(what, DurableChat.idempotencyKey(parameters));
    }
  }

  /** While {@code troubled}, a tool does what its input says: lose its answer, hang or fail. */
  Format1Turns(Holdfast holdfast, boolean troubled) {
    this.troubled = troubled;
    Call<String> resent = Call.of("pay", String.class).whenInDoubt(InDoubt.sendAgain());
    add(
        "signal",
        (turn, request) ->
            pay(turn, "first") + turn.awaitSignal("go", String.class) + pay(turn, "second"));
    add(
        "timer",
        (turn, request) -> {
          pay(turn, "first");
          turn.sleep(Duration.ofDays(1));
          return pay(turn, "second");
        });
    add(
        "approval",
        (turn, request) -> {
          List<Leg> legs = List.of(new Hotel("Oslo"));
          turn.effect("book", legs, String.class, (input, key) -> send("approval", "book", key));
          return turn.awaitApproval("trip", legs).operator() + pay(turn, "second");
        });
    add("parked", (turn, request) -> pay(turn, "first") + pay(turn, "lose"));
    add(
        "running",
        (turn, request) ->
            pay(turn, "first")
                + turn.effect(resent, "hang", (input, key) -> send("running", input, key)));
    add("failed", (turn, request) -> pay(turn, "first") + pay(turn, "fail"));
    add(
        "compensating",
        (turn, request) -> {
          turn.onFailure("refund", "lose", (input, key) -> send("compensating", input, key));
          return pay(turn, "first") + turn.awaitSignal("count", Integer.class);
        });
    add("chat-parked", chat("chat-parked", ToolPolicy.effect(), "first", "lose"));
    add(
        "chat-approval",
        chat("chat-approval", ToolPolicy.effect().withApproval(), "first", "second"));
    DurableChat failing = chat("chat-fallback", ToolPolicy.effect(), "first", "model fails");
    DurableChat fallback = chat("chat-fallback", ToolPolicy.effect().withApproval(), "second");
    add(
        "chat-fallback",
        (turn, request) -> {
          try {
            return failing.run(turn, request);
          } catch (CallFailedException e) {
            return fallback.run(turn, request);
          }
        });
    DurableChat resolved = chat("chat-resolved", ToolPolicy.effect(), "lose");
    DurableChat after = chat("chat-resolved", ToolPolicy.effect().withApproval(), "second");
    add("chat-resolved", (turn, request) -> resolved.run(turn, request) + after.run(turn, request));
    agents.forEach((name, agent) -> sessions.put(name, holdfast.register(agent).get("s")));
  }

  private void add(String name, Agent<String, String> agent) {
    agents.put(name, AgentDefinition.of(name, String.class, String.class, agent));
  }

  private String pay(Turn turn, String what) {
    String session = turn.sessionId().agent();
    return turn.effect("pay", what, String.class, (input, key) -> send(session, input, key));
  }

  private String send(String session, String what, String key) throws InterruptedException {
    sent.add(session + " " + what + " " + key);
    if (troubled && what.equals("hang")) {
      new CountDownLatch(1).await();
    } else if (troubled && what.equals("lose")) {
      throw new OutcomeUnknownException("no answer", null);
    } else if (troubled && what.equals("fail")) {
      throw new IllegalStateException("502");
    }
    return what + " ";
  }

  /** Its model pays for each of {@code payments} in turn. */
  private DurableChat chat(String session, ToolPolicy policy, String... payments) {
    ScriptedModel model =
        new ScriptedModel(messages -> {
          int done = 0;
          while (!(messages.get(messages.size() - 1 - 2 * done) instanceof UserMessage)) {
            done++;
          }
          if (done < payments.length && payments[done].equals("model fails")) {
            throw new IllegalStateException("The model is down");
          }
          return done == payments.length
              ? AiMessage.from("done ")
              : ScriptedModel.call("pay", "{\"what\":\"" + payments[done] + "\"}");
        });
    return DurableChat.builder(model)
        .tools(new Bank((what, key) -> send(session, what, key)))
        .defaultPolicy(policy)
        .build();
  }

  /** Takes the store's URL. Prints what was sent, and dies. */
  public static void main(String[] arguments) {
    TestNode node = new TestNode(TestDatabase.at(arguments[0]));
    Format1Turns turns = new Format1Turns(node.embedded.holdfast(), true);
    Function<String, SessionId> id = name -> turns.sessions.get(name).id();
    turns.sessions.values().forEach(session -> get(session.submit("r", "Go")));
    get(turns.sessions.get("compensating").signal("s", "count", "two"));
    node.awaitStatus(id.apply("chat-approval"), SessionStatus.AWAITING_APPROVAL);
    get(node.operations.answer(id.apply("chat-approval"), "1.3", new Approval(true, "ops", "")));
    node.awaitStatus(id.apply("chat-resolved"), SessionStatus.IN_DOUBT);
    get(
        node.operations.resolve(
            id.apply("chat-resolved"), "1.3", new Resolution.Happened("by hand"), "ops"));
    eventually(() ->
        turns.sent.size() == 16
            && node.read(archive -> archive.sessions(SessionStatus.RUNNING, "", null, 9)).size()
                == 1);
    turns.sent.stream().sorted().forEach(System.out::println);
    Runtime.getRuntime().halt(0);
  }
}
