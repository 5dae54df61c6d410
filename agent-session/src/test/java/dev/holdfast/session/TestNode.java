package dev.holdfast.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.archive.TimelineEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.pekko.actor.setup.Setup;

/** An embedded node with short timers, and blocking versions of its calls. */
public final class TestNode implements AutoCloseable {
  private static final Config QUICK =
      ConfigFactory.parseString(
          """
          holdfast.sessions { sweep-interval = 50ms, ask-timeout = 30s }
          holdfast.repair.poll-interval = 50ms
          """);

  final EmbeddedHoldfast embedded;
  final Operations operations;

  TestNode(TestDatabase database, String config, Setup... setups) {
    embedded =
        EmbeddedHoldfast.start(
            ConfigFactory.parseString(config).withFallback(database.config()).withFallback(QUICK),
            setups);
    operations = embedded.holdfast().operations();
  }

  TestNode(TestDatabase database) {
    this(database, "");
  }

  /** A session of a new agent that takes and gives strings. */
  Session<String, String> session(String agentName, Agent<String, String> agent) {
    return agent(agentName, agent).get("s");
  }

  Sessions<String, String> agent(String name, Agent<String, String> agent) {
    return embedded.holdfast().register(name, String.class, String.class, agent);
  }

  /** Handles on an agent that may not be registered yet. */
  Sessions<String, String> handles(String agent) {
    return embedded.holdfast().sessions(agent, String.class, String.class);
  }

  /** Allows the session's oldest approval, once it awaits one. */
  void approve(SessionId id) {
    eventually(() ->
        read(archive -> archive.waitingFor(id)).calls().stream()
            .anyMatch(call -> call.kind() == PendingCall.Kind.APPROVAL));
    get(
        operations.answer(
            id,
            pending(id).stream()
                .filter(call -> call.kind() == PendingCall.Kind.APPROVAL)
                .findFirst()
                .orElseThrow()
                .id(),
            new Approval(true, "ops", "")));
  }

  /** Fails unless {@code agent} replays every turn of the session as it was recorded. */
  void assertReplays(SessionId id, Agent<String, String> agent) {
    assertThat(
            this.<Optional<Divergence>>read(archive ->
                archive.check(
                    id, AgentDefinition.of(id.agent(), String.class, String.class, agent))))
        .isEmpty();
    assertThat(read(archive -> archive.replay(id, Long.MAX_VALUE)).identical()).isTrue();
  }

  /** The result, or the failure as it was thrown. */
  static <T> T get(CompletionStage<T> stage) {
    return Futures.join(stage);
  }

  <T> T read(Function<Archive, T> query) {
    return get(operations.read(query));
  }

  Store store() {
    return HoldfastPlugin.get(embedded.system()).store();
  }

  void awaitStatus(SessionId id, SessionStatus status) {
    eventually(() ->
        read(archive -> archive.find(id))
            .filter(summary -> summary.status() == status)
            .isPresent());
  }

  List<PendingCall> pending(SessionId id) {
    return read(archive -> archive.stateAt(id, Long.MAX_VALUE).pending());
  }

  /** The summaries of the session's timeline. */
  List<String> history(SessionId id) {
    return timeline(id, 1, Long.MAX_VALUE).stream().map(TimelineEntry::summary).toList();
  }

  List<TimelineEntry> timeline(SessionId id, long from, long to) {
    return read(archive -> {
      List<TimelineEntry> entries = new ArrayList<>();
      archive.timeline(id, from, to, entries::add);
      return entries;
    });
  }

  static void eventually(Callable<Boolean> condition) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(30))
        .until(condition);
  }

  @Override
  public void close() {
    embedded.close();
  }

  static void watch(Session<?, ?> session, Consumer<Progress> listener) {
    watch(session.progress(), listener);
  }

  public static void watch(Flow.Publisher<Progress> events, Consumer<Progress> listener) {
    events.subscribe(
        new Flow.Subscriber<>() {
          @Override
          public void onSubscribe(Flow.Subscription subscription) {
            subscription.request(Long.MAX_VALUE);
          }

          @Override
          public void onNext(Progress progress) {
            listener.accept(progress);
          }

          @Override
          public void onError(Throwable failure) {}

          @Override
          public void onComplete() {}
        });
  }
}
