package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.holdfast.session.metrics.SessionMetrics;
import dev.holdfast.session.tracing.OpenTelemetryTracing;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Scope;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What travels with a request, with the real OpenTelemetry SDK. */
class ContextTest {
  private static final ThreadLocal<String> USER = new ThreadLocal<>();
  private static final ScopedValue<String> TENANT = ScopedValue.newInstance();
  private static final String SECRET = "my card is 4111";

  private final InMemorySpanExporter spans = InMemorySpanExporter.create();
  private final OpenTelemetrySdk telemetry =
      OpenTelemetrySdk.builder()
          .setTracerProvider(
              SdkTracerProvider.builder()
                  .addSpanProcessor(SimpleSpanProcessor.create(spans))
                  .build())
          .build();
  private final HoldfastSetup carrying =
      HoldfastSetup.defaults()
          .withContext(ContextCarrier.of("user", USER))
          .withContext(ContextCarrier.of("tenant", TENANT));
  @TempDir Path folder;

  @AfterEach
  void forget() {
    USER.remove();
    telemetry.close();
  }

  private static String who() {
    return USER.get() + "@" + (TENANT.isBound() ? TENANT.get() : null);
  }

  private static <T> T as(String user, String tenant, Supplier<T> work) {
    USER.set(user);
    return ScopedValue.where(TENANT, tenant).call(work::get);
  }

  @Test
  void valuesAreRestoredRoundCodeToolsBranchesAndChildrenAfterARestart() {
    TestDatabase database = Backend.H2.create(folder);
    Function<TestNode, Agent<String, String>> parent =
        node -> {
          Sessions<String, String> children = node.agent("child", (_, _) -> who());
          return (turn, _) -> {
            String before = turn.step("before", who(), String.class, input -> input);
            turn.awaitApproval("go", "");
            return List.of(
                    before,
                    who(),
                    turn.effect(
                        Call.of("tool", String.class).withTimeout(Duration.ofMinutes(1)),
                        "",
                        (_, _) -> who()),
                    turn.parallel(
                        List.<Calls.Branch<String>>of(
                            _ -> who(), calls -> calls.ask(children.get("c"), ""))))
                .toString();
          };
        };
    try (TestNode node = new TestNode(database, "", carrying)) {
      Session<String, String> session = node.session("parent", parent.apply(node));
      get(as("ann", "acme", () -> session.submit("1", "")));
      get(as("bob", "beta", () -> session.submit("2", "")));
      node.awaitStatus(session.id(), SessionStatus.AWAITING_APPROVAL);
    }
    USER.remove();

    try (TestNode node = new TestNode(database, "", carrying)) {
      Agent<String, String> agent = parent.apply(node);
      Session<String, String> session = node.session("parent", agent);
      node.approve(session.id());
      assertThat(get(session.ask("1", "")))
          .isEqualTo("[ann@acme, ann@acme, ann@acme, [ann@acme, ann@acme]]");
      node.approve(session.id());
      assertThat(get(session.ask("2", "")))
          .isEqualTo("[bob@beta, bob@beta, bob@beta, [bob@beta, bob@beta]]");
      node.assertReplays(session.id(), agent);
      assertThatThrownBy(() -> get(as("x".repeat(20_000), "", () -> session.submit("3", ""))))
          .isInstanceOf(SessionException.TooLarge.class);
    }
  }

  @Test
  void aRequestThatAWaitingTurnAnswersHasItsOwnValues() {
    try (TestNode node = new TestNode(Backend.H2.create(folder), "", carrying)) {
      Session<String, String> session =
          node.session(
              "desk",
              (turn, _) ->
                  turn.whileAnswering(
                      String.class,
                      (_, _) -> who(),
                      calls -> calls.awaitSignal("end", String.class) + who()));
      get(as("ann", "acme", () -> session.submit("1", "")));

      assertThat(get(as("bob", "beta", () -> session.ask("2", "")))).isEqualTo("bob@beta");
      USER.remove();
      assertThat(get(session.ask("3", ""))).isEqualTo("null@null");
      get(session.signal("s", "end", ""));
      assertThat(get(session.ask("1", ""))).isEqualTo("ann@acme");
    }
  }

  @Test
  void withNoCarrierNothingIsStored() {
    try (TestNode node = new TestNode(Backend.H2.create(folder))) {
      Session<String, String> session =
          node.session(
              "plain",
              (turn, _) -> {
                turn.sleep(Duration.ofMillis(1));
                return who();
              });

      assertThat(get(as("ann", "acme", () -> session.ask("1", "")))).isEqualTo("null@null");
      node.store()
          .readEvents(
              session.id().streamId(),
              1,
              Long.MAX_VALUE,
              event -> assertThat(new String(event.payload(), UTF_8)).doesNotContain("context"));
    }
  }

  @Test
  @SuppressWarnings("try") // The scope only makes its span current.
  void oneTraceCoversARequestItsChildACrashAndTheResumedTurn() {
    HoldfastSetup tracing =
        HoldfastSetup.defaults().withTracing(new OpenTelemetryTracing(telemetry));
    Path copy = folder.resolve("copy");
    CountDownLatch copied = new CountDownLatch(1);
    try (ModelServer server = new ModelServer()) {
      server.says("Noted: " + SECRET);
      BiFunction<TestNode, Calls.Tool<String, String>, Session<String, String>> deploy =
          (node, pay) -> {
            Sessions<String, String> experts =
                node.agent("expert", DurableChat.builder(server.model()).build());
            return node.session(
                "support",
                (turn, request) -> {
                  String advice = turn.ask(experts.get("e"), request);
                  turn.effect(
                      Call.of("pay", String.class).whenInDoubt(InDoubt.sendAgain()), advice, pay);
                  turn.awaitApproval("send", advice);
                  return turn.step(
                      "fail",
                      advice,
                      String.class,
                      text -> {
                        throw new IllegalStateException(text);
                      });
                });
          };
      Span caller = telemetry.getTracer("test").spanBuilder("caller").startSpan();
      List<SpanData> beforeTheCrash = new CopyOnWriteArrayList<>();
      try (TestNode node = new TestNode(Backend.H2.create(folder), "", tracing);
          Scope _ = caller.makeCurrent()) {
        // A copy taken inside the tool, with the spans that had ended, is what a process that died
        // there leaves behind.
        get(
            deploy
                .apply(
                    node,
                    (_, _) -> {
                      node.store().backup(copy, _ -> {});
                      beforeTheCrash.addAll(spans.getFinishedSpanItems());
                      copied.countDown();
                      return "paid";
                    })
                .submit("1", SECRET));
        eventually(() -> copied.getCount() == 0);
      }
      spans.reset();
      try (TestNode node =
          new TestNode(
              Backend.H2.create(folder), "holdfast.store.url = \"" + copy + "\"", tracing)) {
        Session<String, String> session = deploy.apply(node, (_, _) -> "paid");
        node.approve(session.id());
        node.awaitStatus(session.id(), SessionStatus.IDLE);
      }

      List<SpanData> all =
          Stream.concat(beforeTheCrash.stream(), spans.getFinishedSpanItems().stream()).toList();
      assertThat(all)
          .extracting(SpanData::getTraceId)
          .containsOnly(caller.getSpanContext().getTraceId());
      assertThat(
              all.stream()
                  .map(SpanData::getName)
                  .filter(name -> !name.equals("resume_agent support")))
          .containsExactlyInAnyOrder(
              "send support",
              "invoke_agent support",
              "invoke_agent expert",
              "chat scripted",
              "wait child",
              "execute_tool pay",
              "wait approval",
              "step fail");
      assertThat(spans.getFinishedSpanItems())
          .extracting(SpanData::getName)
          .contains("resume_agent support", "execute_tool pay");
      Function<String, SpanData> named =
          name ->
              all.stream().filter(span -> span.getName().equals(name)).findFirst().orElseThrow();
      assertThat(named.apply("invoke_agent expert").getParentSpanId())
          .isEqualTo(named.apply("invoke_agent support").getSpanId());
      assertThat(named.apply("chat scripted").getAttributes().toString())
          .contains(
              "gen_ai.usage.input_tokens=11",
              "gen_ai.provider.name=openai",
              "gen_ai.operation.name=chat");
      assertThat(named.apply("step fail").getAttributes().toString())
          .contains("error.type=java.lang.IllegalStateException");
      assertThat(all.toString()).doesNotContain("4111");
    }
  }

  @Test
  void tokensAreCountedInTheMetrics() {
    try (ModelServer server = new ModelServer();
        TestNode node = new TestNode(Backend.H2.create(folder))) {
      SimpleMeterRegistry registry = new SimpleMeterRegistry();
      new SessionMetrics(node.embedded.system(), Duration.ofMinutes(1)).bindTo(registry);
      server.says("One").says("Two");
      Session<String, String> session =
          node.session("chat", DurableChat.builder(server.model()).build());

      get(session.ask("1", "Hi"));
      get(session.ask("2", "Hi"));

      eventually(() ->
          registry
                  .counter(
                      "holdfast.model.tokens",
                      "agent",
                      "chat",
                      "model",
                      "scripted",
                      "type",
                      "output")
                  .count()
              == 14);
      assertThat(
              registry
                  .counter(
                      "holdfast.model.answers",
                      "agent",
                      "chat",
                      "model",
                      "scripted",
                      "finish",
                      "stop")
                  .count())
          .isEqualTo(2);
    }
  }
}
