package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Attempts, back-offs and what ends them. */
class RetryTest {
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Call<String> PAY = Call.of("pay", String.class);

  @TempDir static Path folder;
  private static final MovableClock CLOCK = new MovableClock();
  private static TestNode node;

  private final List<String> keys = new CopyOnWriteArrayList<>();

  @BeforeAll
  static void start() {
    node = node(Backend.H2.create(folder), "holdfast.sessions.max-running-turns = 8");
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  private static TestNode node(TestDatabase database, String config) {
    return new TestNode(database, config, HoldfastSetup.defaults().withClock(CLOCK));
  }

  private Calls.Tool<String, String> refusing(int times) {
    return (input, key) -> {
      keys.add(key);
      if (keys.size() <= times) {
        throw new NotPerformedException("Refusal " + keys.size());
      }
      return "paid";
    };
  }

  private static Session<String, String> paying(
      TestNode on, String name, Call<String> call, Calls.Tool<String, String> tool) {
    return on.session(name, (turn, order) -> turn.effect(call, order, tool));
  }

  private static void awaitBackOff(TestNode on, SessionId id, String failure) {
    eventually(() ->
        on.pending(id).stream()
            .anyMatch(call ->
                call.deadline() != null
                    && call.failure() != null
                    && call.failure().message().equals(failure)));
    on.awaitStatus(id, SessionStatus.WAITING);
  }

  @Test
  void theTimelineShowsEachAttemptOfAnEffectAndOfAStep() {
    Calls.Tool<String, String> tool = refusing(1);
    AtomicInteger reads = new AtomicInteger();
    Session<String, String> session =
        node.session(
            "timeline",
            (turn, order) ->
                turn.effect(PAY.withRetries(3, Duration.ZERO), order, tool)
                    + turn.step(
                        Call.of("read", Integer.class).withRetries(3, Duration.ofMillis(60)),
                        "",
                        input -> 2 / reads.getAndIncrement()));

    assertThat(get(session.ask("r", ""))).isEqualTo("paid2");
    assertThat(keys).hasSize(2).containsOnly(keys.get(0));
    assertThat(String.join("\n", node.history(session.id())))
        .containsSubsequence(
            "1.1 pay intended",
            "1.1 pay failed with dev.holdfast.session.NotPerformedException, next attempt",
            "1.1 pay sent again",
            "1.1 pay finished",
            "1.2 read failed with java.lang.ArithmeticException",
            "1.2 read finished");
  }

  @Test
  void aResendThatIsRefusedLeavesTheEffectInDoubt() {
    Session<String, String> session =
        paying(
            node,
            "refused-resend",
            PAY.withRetries(1, Duration.ZERO).whenInDoubt(InDoubt.sendAgain()),
            (input, key) -> {
              keys.add(key);
              throw keys.size() == 1 ? new java.io.EOFException() : new ConnectException();
            });
    assertThatThrownBy(() -> get(session.ask("r", "")))
        .isInstanceOf(SessionException.Parked.class)
        .hasMessageContaining("EOFException");
    assertThat(keys).hasSize(7);

    get(node.operations.resolve(session.id(), "1.1@7", new Resolution.NotPerformed(), "ops"));
    assertThatThrownBy(() -> get(session.ask("r", "")))
        .isInstanceOf(SessionException.TurnFailed.class)
        .hasMessageContaining("ConnectException");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void nothingIsAskedOrSentWhileACallThatTimedOutStillRuns(boolean lands) {
    List<String> events = new CopyOnWriteArrayList<>();
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    Call<String> call =
        PAY.withTimeout(Duration.ofMillis(500))
            .whenInDoubt(
                InDoubt.askProvider(
                    key -> events.add("asked") ? Optional.empty() : Optional.of("")));
    Session<String, String> session =
        paying(
            node,
            "late-" + lands,
            call,
            (input, key) -> {
              events.add("sent");
              if (events.size() == 1) {
                // Deaf to its interrupt, as a blocking socket is.
                release.join();
                events.add("ended");
                if (!lands) {
                  throw new IOException("Connection reset");
                }
              }
              return "paid";
            });
    CompletionStage<String> reply = session.ask("r", "");
    eventually(() -> !events.isEmpty());
    // With no back-off recorded, the turn stays with the one process that knows of the tool.
    await()
        .during(Duration.ofMillis(1500))
        .until(() -> events.size() == 1 && node.pending(session.id()).get(0).deadline() == null);
    release.complete(true);

    assertThat(get(reply)).isEqualTo("paid");
    assertThat(events)
        .isEqualTo(lands ? List.of("sent", "ended") : List.of("sent", "ended", "asked", "sent"));
  }

  @Test
  void aCancelEndsABackOff() {
    Session<String, String> session =
        paying(node, "cancelled", PAY.withRetries(3, HOUR), refusing(1));
    CompletionStage<String> reply = session.ask("r", "");
    node.awaitStatus(session.id(), SessionStatus.WAITING);
    get(node.operations.cancel(session.id(), 1, "ops", ""));

    assertThatThrownBy(() -> get(reply)).hasMessage("The turn failed: cancelled: by ops");
    assertThat(keys).hasSize(1);
  }

  @Test
  void afterACancelAnEffectInDoubtIsNotSentAgainButParks() {
    Session<String, String> session =
        paying(
            node,
            "cancelled-doubt",
            PAY.withRetries(1, HOUR).whenInDoubt(InDoubt.sendAgain()),
            (input, key) -> {
              keys.add(key);
              throw new IOException("Lost " + keys.size());
            });
    CompletionStage<String> reply = session.ask("r", "");
    node.awaitStatus(session.id(), SessionStatus.WAITING);
    get(node.operations.cancel(session.id(), 1, "ops", ""));

    assertThatThrownBy(() -> get(reply)).isInstanceOf(SessionException.Parked.class);
    assertThat(keys).hasSize(2);
  }

  @OnEachBackend
  void aBackOffSurvivesARestartWithItsCount(Backend backend) {
    TestDatabase database = backend.create(folder);
    Call<String> call = PAY.withRetries(3, HOUR);
    try (TestNode first = node(database, "")) {
      Session<String, String> session = paying(first, "restart", call, refusing(3));
      get(session.submit("r", ""));
      awaitBackOff(first, session.id(), "Refusal 1");
      CLOCK.skip(HOUR);
      awaitBackOff(first, session.id(), "Refusal 2");
    }
    try (TestNode second = node(database, "")) {
      Session<String, String> session = paying(second, "restart", call, refusing(3));
      CLOCK.skip(HOUR);
      second.awaitStatus(session.id(), SessionStatus.IDLE);
      assertThatThrownBy(() -> get(session.ask("r", "")))
          .isInstanceOf(SessionException.TurnFailed.class)
          .hasMessageContaining("Refusal 3");
    }
    assertThat(keys).hasSize(3).containsOnly(keys.get(0));
  }

  @Test
  void aBackOffHoldsNoSlotAndItsJitterSpreadsSessionsOut() {
    Sessions<String, String> sessions =
        node.embedded
            .holdfast()
            .register(
                "slots",
                String.class,
                String.class,
                (turn, order) ->
                    turn.effect(
                        PAY.withRetries(
                            Retry.upTo(2, Duration.ofDays(1000)).withCap(Duration.ofDays(100))),
                        order,
                        refusing(8)));
    Instant start = CLOCK.instant();
    List<Session<String, String>> waiting =
        IntStream.range(0, 8).mapToObj(i -> sessions.get("s" + i)).toList();
    waiting.forEach(session -> get(session.submit("r", "")));
    waiting.forEach(session -> node.awaitStatus(session.id(), SessionStatus.WAITING));

    assertThat(get(sessions.get("ninth").ask("r", ""))).isEqualTo("paid");
    List<Long> days =
        waiting.stream()
            .map(session ->
                Duration.between(start, node.pending(session.id()).get(0).deadline()).toDays())
            .toList();
    assertThat(days).allMatch(pause -> pause >= 80 && pause <= 100);
    assertThat(Set.copyOf(days)).hasSizeGreaterThan(3);
  }

  @Test
  void aBranchRetriesWhileAnotherStillWorks() {
    CompletableFuture<String> paid = new CompletableFuture<>();
    Calls.Tool<String, String> tool = refusing(1);
    List<Calls.Branch<String>> branches =
        List.of(
            calls -> calls.step("wait", "", String.class, input -> paid.get()),
            calls ->
                ""
                    + paid.complete(
                        calls.effect(PAY.withRetries(2, Duration.ofMillis(200)), "", tool)));
    assertThat(
            get(
                node.session("branches", (turn, order) -> turn.parallel(branches).get(0))
                    .ask("r", "")))
        .isEqualTo("paid");
  }

  @Test
  void aPredicateSaysWhatIsWorthAnotherAttempt() {
    Retry retry =
        Retry.upTo(9, Duration.ZERO).onlyIf(failure -> !failure.getMessage().equals("Refusal 2"));
    assertThatThrownBy(
            () -> get(paying(node, "predicate", PAY.withRetries(retry), refusing(9)).ask("r", "")))
        .hasMessageContaining("Refusal 2");
    assertThat(keys).hasSize(2);
  }

  @Test
  void anExceptionIsDeclaredCleanForACallOrAWholeAgent() {
    Calls.Tool<String, String> tool =
        (input, key) -> {
          throw new IllegalStateException("No funds");
        };
    Call<String> pay = Call.of("pay", String.class).cleanOn(IllegalStateException.class);
    Agent<String, String> agent = (turn, order) -> turn.effect(PAY, order, tool);
    AgentDefinition<String, String> definition =
        AgentDefinition.of("declared", String.class, String.class, agent);

    assertThatThrownBy(() -> get(node.session("undeclared", agent).ask("r", "")))
        .isInstanceOf(SessionException.Parked.class)
        .hasMessageContaining(".cleanOn(IllegalStateException.class)");
    assertThatThrownBy(() -> get(paying(node, "for-call", pay, tool).ask("r", "")))
        .isInstanceOf(SessionException.TurnFailed.class);
    assertThatThrownBy(() ->
            get(
                node.embedded
                    .holdfast()
                    .register(definition.cleanOn(IllegalStateException.class))
                    .get("s")
                    .ask("r", "")))
        .isInstanceOf(SessionException.TurnFailed.class);
  }

  @Test
  void durationsOfAnyLengthWork() {
    Duration forever = ChronoUnit.FOREVER.getDuration();
    Session<String, String> session =
        node.session(
            "extremes",
            (turn, order) -> {
              turn.sleep(Duration.ofSeconds(Long.MIN_VALUE));
              turn.awaitSignal("go", String.class, forever);
              return turn.effect(
                  PAY.withTimeout(forever).withRetries(2, forever), order, refusing(1));
            });
    get(session.signal("s", "go", "now"));
    get(session.submit("r", ""));
    awaitBackOff(node, session.id(), "Refusal 1");
    assertThat(node.pending(session.id()).get(0).deadline()).isEqualTo("9999-12-31T23:59:59.999Z");
  }

  @Test
  void anActionOnAnEarlierAttemptOrTurnIsRefused() {
    Session<String, String> session =
        paying(
            node,
            "stale",
            PAY,
            (input, key) -> {
              keys.add(key);
              throw new IOException("Lost");
            });
    SessionId id = session.id();
    assertThatThrownBy(() -> get(session.ask("r1", "")))
        .isInstanceOf(SessionException.Parked.class);
    String first = node.pending(id).get(0).id();
    get(node.operations.resolve(id, first, new Resolution.SendAgain(), "ops"));
    assertThatThrownBy(() -> get(session.ask("r1", "")))
        .isInstanceOf(SessionException.Parked.class);

    assertThatThrownBy(
            () -> get(node.operations.resolve(id, first, new Resolution.SendAgain(), "ops")))
        .isInstanceOf(SessionException.Refused.class);
    assertThat(keys).hasSize(2);

    get(
        node.operations.resolve(
            id, node.pending(id).get(0).id(), new Resolution.Happened("paid"), "ops"));
    assertThat(get(session.ask("r1", ""))).isEqualTo("paid");
    assertThatThrownBy(() -> get(session.ask("r2", "")))
        .isInstanceOf(SessionException.Parked.class);
    assertThatThrownBy(() -> get(node.operations.cancel(id, 1, "ops", "")))
        .hasMessageContaining("is in turn 2, not in turn 1");
  }
}
