package dev.holdfast.operator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Approval;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.Turn;
import dev.holdfast.session.archive.TimelineEntry;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.holdfast.session.langchain4j.ToolPolicy;
import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.output.TokenUsage;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.Http;
import org.apache.pekko.http.javadsl.server.AllDirectives;
import org.apache.pekko.http.javadsl.server.Route;
import org.jspecify.annotations.Nullable;

/** An application that mounts the routes under a prefix, and can halt a session in each way. */
final class Shop extends AllDirectives implements AutoCloseable {
  static final String TOKEN = "a-token-for-the-tests";
  static final String MARKUP = "<script>document.title='run'</script><img src=x> \"' &amp;";

  record Order(String id, long cents, String note) {}

  final TestDatabase database;
  final URI url;
  final LocalAdmin admin;
  final List<String> payments = new CopyOnWriteArrayList<>();

  /** The sessions whose turns throw an Error. */
  final Set<String> crashing = ConcurrentHashMap.newKeySet();

  /** While it is set, the payment service answers nothing. */
  volatile boolean down;

  private final Set<String> redeployed = ConcurrentHashMap.newKeySet();
  private final EmbeddedHoldfast node;
  private final Sessions<Order, String> sessions;

  Shop(TestDatabase database, String config) {
    this(database, config, null);
  }

  /** With an {@code authenticator}, it hosts no agent. */
  Shop(TestDatabase database, String config, @Nullable Authenticator authenticator) {
    this.database = database;
    node =
        EmbeddedHoldfast.start(
            ConfigFactory.parseString(
                    "holdfast.repair.enabled = off\nholdfast.sessions.sweep-interval = 50ms\n"
                        + config)
                .withFallback(database.config()));
    ActorSystem<Void> system = node.system();
    String token = TOKEN;
    AgentDefinition<Order, String> refunds =
        AgentDefinition.of("refunds", Order.class, String.class, this::refund);
    Route routes;
    if (authenticator == null) {
      sessions = Holdfast.get(system).register(refunds);
      OperatorRoutes operator = new OperatorRoutes(system, token).acceptTurns(refunds, sessions);
      routes = pathPrefix("ops", () -> concat(operator.api(), operator.console()));
    } else {
      sessions = Holdfast.get(system).sessions("refunds", Order.class, String.class);
      OperatorRoutes operator = new OperatorRoutes(system, authenticator);
      routes =
          pathPrefix(
              "ops",
              () ->
                  concat(
                      operator.api(),
                      operator.console(),
                      operator.withRole(Role.VIEW, () -> complete("own"))));
    }
    url =
        URI.create(
            "http://127.0.0.1:"
                + Futures.join(Http.get(system).newServerAt("127.0.0.1", 0).bind(routes))
                    .localAddress()
                    .getPort()
                + "/ops");
    admin = LocalAdmin.on(node.holdfast().operations(), () -> {});
  }

  private String refund(Turn turn, Order order) {
    turn.step(
        redeployed.contains(turn.sessionId().name()) ? "look-up-order" : "find-order",
        order.id(),
        String.class,
        id -> "delivered");
    turn.progress("Refunding");
    if (crashing.contains(turn.sessionId().name())) {
      throw new OutOfMemoryError("Java heap space");
    }
    if (order.cents() < 0) {
      throw new IllegalArgumentException("A refund cannot be negative");
    }
    if (order.cents() > 50_000) {
      turn.awaitApproval("large-refund", order);
    }
    if (order.note().equals("Ask again")) {
      turn.awaitApproval("refund", order);
    }
    String note = order.note().equals("wait") ? turn.awaitSignal("go", String.class) : order.note();
    String refund =
        turn.effect(
            "refund",
            order,
            String.class,
            (input, key) -> {
              boolean first = !payments.contains(key);
              payments.add(key);
              if (down || (first && note.startsWith("Charged twice"))) {
                throw new OutcomeUnknownException(
                    "the payment service closed the connection", null);
              }
              return "re-" + input.id();
            });
    turn.state().put("last-refund", refund);
    turn.state().append("orders", order);
    return "Refunded " + refund;
  }

  Session<Order, String> session(String name) {
    return sessions.get(name);
  }

  Holdfast holdfast() {
    return node.holdfast();
  }

  SessionId idle(String name, int turns) {
    Session<Order, String> session = sessions.get(name);
    for (int turn = 1; turn <= turns; turn++) {
      Futures.join(
          session.ask("request-" + turn, new Order("order-" + turn, 1999, "Arrived broken")));
    }
    return awaitStatus(session.id(), SessionStatus.IDLE);
  }

  SessionId inDoubt(String name) {
    return halt(
        name,
        new Order("order-7731", 4250, "Charged twice for one delivery"),
        SessionStatus.IN_DOUBT);
  }

  SessionId awaitingApproval(String name, String note) {
    return halt(name, new Order("order-8120", 129_900, note), SessionStatus.AWAITING_APPROVAL);
  }

  /**
   * A chat whose model calls {@code refund}, which needs approval, when it is asked for a refund.
   */
  Session<String, String> chat(String name) {
    ChatModel model =
        new ChatModel() {
          @Override
          public ChatResponse doChat(ChatRequest request) {
            boolean wantsRefund =
                request.messages().getLast() instanceof UserMessage user
                    && user.singleText().contains("refund");
            return ChatResponse.builder()
                .tokenUsage(new TokenUsage(1200, 30))
                .aiMessage(
                    wantsRefund
                        ? AiMessage.from(
                            "I will refund it.",
                            List.of(
                                ToolExecutionRequest.builder()
                                    .id("1")
                                    .name("refund")
                                    .arguments("{\"order\":\"A-17\"}")
                                    .build()))
                        : AiMessage.from("That is all.\nAnything else?"))
                .build();
          }
        };
    DurableChat chat =
        DurableChat.builder(model)
            .tools(new Tools())
            .policy("refund", ToolPolicy.effect().withApproval())
            .build();
    return holdfast().register("support", String.class, String.class, chat).get(name);
  }

  final class Tools {
    @Tool
    String refund(@P(name = "order", value = "Its id") String order) {
      if (down) {
        throw new OutcomeUnknownException("no answer", null);
      }
      return "Refunded " + order;
    }
  }

  SessionId stuck(String name) {
    crashing.add(name);
    return halt(name, new Order("order-5", 500, ""), SessionStatus.STUCK);
  }

  SessionId diverged(String name) {
    SessionId id = awaitingApproval(name, "Never arrived");
    redeployed.add(name);
    admin.answer(id, pendingCall(id), new Approval(true, "ops", ""));
    return awaitStatus(id, SessionStatus.DIVERGED);
  }

  /** One flip that the CRC search finds, and later damage that needs a backup. */
  void damage(SessionId id) {
    try (StorageFaults faults = StorageFaults.open(database.location())) {
      faults.flip(Row.event(id.streamId(), 2), "event_payload", 12, 3);
      faults.overwrite(Row.event(id.streamId(), 4), "event_payload", 5, new byte[24]);
    }
    assertThat(admin.detail(id).summary().status()).isEqualTo(SessionStatus.QUARANTINED);
    awaitStatus(id, SessionStatus.QUARANTINED);
  }

  String pendingCall(SessionId id) {
    return admin.detail(id).pending().get(0).id();
  }

  List<String> history(SessionId id) {
    return admin.timeline(id, 1, Long.MAX_VALUE).stream().map(TimelineEntry::summary).toList();
  }

  SessionId awaitStatus(SessionId id, SessionStatus status) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(60))
        .until(() -> admin.find(id).filter(summary -> summary.status() == status).isPresent());
    return id;
  }

  private SessionId halt(String name, Order order, SessionStatus status) {
    Futures.join(sessions.get(name).submit("halting", order));
    return awaitStatus(sessions.get(name).id(), status);
  }

  @Override
  public void close() {
    node.close();
  }
}
