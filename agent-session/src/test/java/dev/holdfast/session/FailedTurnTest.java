package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What is known of a turn that failed, what it keeps, and how it is resumed. */
class FailedTurnTest extends OnSharedNode {
  private final List<String> sent = new CopyOnWriteArrayList<>();
  private volatile boolean mended;

  private String send(String input, String key) {
    sent.add(input + " " + key);
    if (input.startsWith("broken") && !mended) {
      throw new NotPerformedException("The service is down");
    }
    return input;
  }

  private static SessionException.TurnFailed failure(CompletionStage<?> reply) {
    return catchThrowableOfType(SessionException.TurnFailed.class, () -> get(reply));
  }

  private static String readSecret(String input) {
    throw new IllegalStateException("While reading " + input, new IOException("No such " + input));
  }

  @Test
  void theCallerTheRecordAndTheLogHaveTheCausesButOnlyTheFirstTwoHaveTheMessages() {
    Session<String, String> session =
        node.session(
            "causes",
            (turn, secret) -> turn.step("read", secret, String.class, FailedTurnTest::readSecret));
    try (Log log = new Log()) {
      // The second answer is read from the record.
      for (int ask = 0; ask < 2; ask++) {
        assertThat(failure(session.ask("r", "hunter2")))
            .hasRootCauseMessage("java.io.IOException: No such hunter2")
            .hasStackTraceContaining("FailedTurnTest.readSecret(FailedTurnTest.java:");
      }
      assertThat(log.warnings(session.id()))
          .singleElement()
          .asString()
          .contains("Turn 1", "resume it");
      assertThat(log.text())
          .contains("Caused by: java.io.IOException", "FailedTurnTest.readSecret")
          .doesNotContain("hunter2");
    }
  }

  @Test
  void eachHaltLogsOneWarning() {
    Sessions<String, String> sessions =
        node.embedded
            .holdfast()
            .register(
                "halts",
                String.class,
                String.class,
                (turn, secret) ->
                    turn.effect("pay", secret, String.class, (input, key) -> readSecret(input)));
    try (Log log = new Log()) {
      for (int number = 0; number < 40; number++) {
        Session<String, String> session = sessions.get("s" + number);
        assertThatThrownBy(() -> get(session.ask("r", "hunter2")))
            .hasStackTraceContaining("readSecret");
        get(node.operations.cancel(session.id(), "ops", ""));
        assertThatThrownBy(() -> get(session.ask("r", "hunter2")))
            .isInstanceOf(SessionException.Parked.class);
        assertThat(log.warnings(session.id()))
            .singleElement()
            .asString()
            .contains("in doubt", "cleanOn", "resolve it");
      }
      assertThat(log.text()).contains("readSecret").doesNotContain("hunter2");
    }
  }

  @Test
  void aFailureNamesTheEffectsThatNothingUndid() {
    Session<String, String> session =
        node.session(
            "standing",
            (turn, request) -> {
              turn.effect("mail", "mail", String.class, this::send);
              turn.effect("hold", "hold", String.class, this::send);
              turn.onFailure("release", "release", this::send);
              turn.effect("book", "book", String.class, this::send);
              turn.onFailure("unbook", "broken", this::send);
              turn.effect("pay", "pay", String.class, this::send);
              return Optional.<String>empty().orElseThrow();
            });
    try (Log log = new Log()) {
      for (int ask = 0; ask < 2; ask++) {
        assertThat(failure(session.ask("r", "")).effectsNotUndone())
            .containsExactly("1.1 mail", "1.3 book", "1.4 pay");
      }
      assertThat(log.warnings(session.id()))
          .singleElement()
          .asString()
          .contains(
              "NoSuchElementException", "Nothing undid its effects 1.1 mail, 1.3 book, 1.4 pay");
    }
    assertThatThrownBy(() -> get(node.operations.resume(session.id(), 1, "ops")))
        .hasMessageContaining("its compensations ran");
  }

  @Test
  void keptChangesOutlastAFailureWithTheirMigration() {
    Session<String, String> session =
        node.session(
            "kept",
            (turn, request) -> {
              State state = turn.state();
              state.migrate(1, old -> old.append("migrations", request));
              state.put("dropped", request);
              state.append("tried", request);
              state.keep("tried");
              state.append("tried", "after the keep");
              turn.sleep(Duration.ofMillis(1));
              throw new IllegalStateException();
            });
    assertThat(failure(session.ask("r1", "a"))).isNotNull();
    assertThat(failure(session.ask("r2", "b"))).isNotNull();

    StateView state = get(session.state());
    assertThat(state.list("tried", String.class)).containsExactly("a", "b");
    assertThat(state.list("migrations", String.class)).containsExactly("a");
    assertThat(state.keys()).isEmpty();
  }

  @Test
  void aTruncatedListIsAsIfTheRestWasNeverAppended() {
    Sessions<Integer, String> sessions =
        node.embedded
            .holdfast()
            .register(
                "truncate",
                Integer.class,
                String.class,
                (turn, length) -> {
                  IntStream.range(0, length).forEach(number -> turn.state().append("list", number));
                  turn.state().truncate("list", 2);
                  return turn.state().digest();
                });
    assertThat(get(sessions.get("long").ask("r", 5)))
        .isEqualTo(get(sessions.get("short").ask("r", 2)));
  }

  @Test
  void aFailedTurnIsResumedAtItsFailedCallsUnderTheSameKeys() {
    Agent<String, String> agent =
        (turn, request) -> {
          turn.state().append("tried", request);
          turn.state().keep("tried");
          String paid = turn.effect("pay", "pay", String.class, this::send);
          List<Calls.Branch<String>> branches =
              List.of(
                  calls -> calls.effect("mail", "mail", String.class, this::send),
                  calls -> calls.effect("ship", request, String.class, this::send));
          return paid + turn.parallel(branches);
        };
    Session<String, String> session = node.session("resumed", agent);
    SessionId id = session.id();
    get(session.ask("r1", "fine"));
    assertThatThrownBy(() -> get(node.operations.resume(id, 1, "ops")))
        .hasMessageContaining("did not fail");
    sent.clear();
    assertThat(failure(session.ask("r2", "broken")).effectsNotUndone())
        .containsExactly("2.1 pay", "2.2.0.1 mail");
    assertThatThrownBy(() -> get(node.operations.resume(id, 1, "ops")))
        .hasMessageContaining("last turn");

    get(node.operations.resume(id, 2, "ops"));
    assertThat(failure(session.ask("r2", "broken"))).isNotNull();
    mended = true;
    get(node.operations.resume(id, 2, "ops"));

    assertThat(get(session.ask("r2", "broken"))).isEqualTo("pay[mail, broken]");
    assertThat(sent).hasSize(5);
    assertThat(Set.copyOf(sent)).hasSize(3);
    assertThat(get(session.state()).list("tried", String.class)).containsExactly("fine", "broken");
    assertThat(node.<Boolean>read(archive -> archive.replay(id, Long.MAX_VALUE).identical()))
        .isTrue();
    assertThat(
            node.<Optional<Divergence>>read(archive ->
                archive.check(id, AgentDefinition.of("any", String.class, String.class, agent))))
        .isEmpty();
    SessionId fork = get(node.operations.fork(id, 2, "fork", "ops"));
    assertThat(node.<String>read(archive -> archive.stateAt(fork, 1).state().digest()))
        .isEqualTo(get(session.state()).digest());
  }

  @Test
  void aTurnThatFailedOnABugGoesOnWithoutPayingAgain() {
    Session<String, String> session =
        node.session(
            "bug",
            (turn, request) ->
                turn.effect("pay", "pay", String.class, this::send).substring(mended ? 0 : 9));
    assertThat(failure(session.ask("r", "")))
        .hasMessageContaining("Nothing undid its effects 1.1 pay");
    mended = true;
    get(node.operations.resume(session.id(), 1, "ops"));

    assertThat(get(session.ask("r", ""))).isEqualTo("pay");
    assertThat(sent).hasSize(1);
  }

  @Test
  void anEffectWhoseResultCannotBeKeptIsDoneAndIsNeverSentAgain() {
    Session<String, String> session =
        node.session(
            "unusable",
            (turn, request) ->
                turn.effect(
                    Call.of("pay", String.class).withRetries(3, Duration.ZERO),
                    "pay",
                    (input, key) -> send(input, key).repeat(1 << 20)));
    assertThat(failure(session.ask("r", "")))
        .hasMessageContainingAll("pay succeeded", "too large", "Nothing undid its effects 1.1 pay");

    get(node.operations.resume(session.id(), 1, "ops"));
    assertThatThrownBy(() -> get(session.ask("r", "")))
        .isInstanceOf(SessionException.Parked.class)
        .hasMessageContaining("it was done");
    get(
        node.operations.resolve(
            session.id(),
            node.pending(session.id()).get(0).id(),
            new Resolution.Happened("by hand"),
            "ops"));
    assertThat(get(session.ask("r", ""))).isEqualTo("by hand");
    assertThat(sent).hasSize(1);
  }

  @Test
  void aResumedTurnKeepsWhoResolvedItsCallsAndWhatItKept() {
    AtomicBoolean diverging = new AtomicBoolean();
    Session<String, String> session =
        node.session(
            "resolved",
            (turn, request) -> {
              turn.effect(
                  diverging.get() ? "other" : "pay",
                  request,
                  String.class,
                  (input, key) -> readSecret(input));
              turn.effect("audit", turn.resolvedBy().orElse("nobody"), String.class, this::send);
              turn.state().put("paid", "yes");
              turn.state().keep("paid");
              return turn.effect("mail", "broken", String.class, this::send);
            });
    assertThatThrownBy(() -> get(session.ask("r", ""))).isInstanceOf(SessionException.Parked.class);
    get(node.operations.resolve(session.id(), "1.1", new Resolution.Happened("paid"), "ops"));
    assertThat(failure(session.ask("r", ""))).hasMessageContaining("down");
    get(node.operations.resume(session.id(), 1, "ops"));
    assertThat(failure(session.ask("r", ""))).hasMessageContaining("down");

    diverging.set(true);
    get(node.operations.resume(session.id(), 1, "ops"));
    assertThatThrownBy(() -> get(session.ask("r", "")))
        .isInstanceOf(SessionException.Diverged.class);
    get(node.operations.cancel(session.id(), "ops", ""));
    assertThat(failure(session.ask("r", ""))).hasMessageContaining("by ops");
    assertThat(get(session.state()).get("paid", String.class)).contains("yes");
  }

  @Test
  void anEffectThatWasNotPerformedIsNotSentAfterACancel() {
    Session<String, String> session =
        node.session(
            "unsent",
            (turn, request) ->
                turn.effect(
                    "pay", request, String.class, (input, key) -> readSecret(send(input, key))));
    assertThatThrownBy(() -> get(session.ask("r", ""))).isInstanceOf(SessionException.Parked.class);
    get(node.operations.cancel(session.id(), "ops", ""));
    get(node.operations.resolve(session.id(), "1.1", new Resolution.NotPerformed(), "ops"));
    assertThat(failure(session.ask("r", ""))).hasMessageContaining("by ops");
    assertThat(sent).hasSize(1);
  }

  static final class Opaque {
    private final long cents = System.nanoTime();

    long cents() {
      return cents;
    }
  }

  @Test
  void aReplayRefusesWhatTheFirstRunRefused() {
    Session<String, String> session =
        node.session(
            "refusals",
            (turn, request) -> {
              for (Runnable refused :
                  List.<Runnable>of(
                      () -> turn.onFailure("refund", new Opaque(), (input, key) -> ""),
                      () ->
                          turn.effect("pay", "", Opaque.class, (input, key) -> new Opaque())
                              .cents())) {
                try {
                  refused.run();
                } catch (IllegalArgumentException e) {
                  turn.effect("tell", "", String.class, this::send);
                }
              }
              turn.sleep(Duration.ofMillis(1));
              return "done";
            });
    assertThat(get(session.ask("r", ""))).isEqualTo("done");
    assertThat(sent).hasSize(2);
  }

  record Order(String id) {}

  record NotedOrder(String id, String note) {}

  @Test
  void aFieldCanBeAddedToTheInputOfAnEffectThatIsDone() {
    AtomicReference<Object> order = new AtomicReference<>(new Order("a"));
    Session<String, String> session =
        node.session(
            "added",
            (turn, request) -> {
              turn.effect("hold", order.get(), String.class, (input, key) -> send("hold", key));
              return turn.effect("mail", "broken", String.class, this::send);
            });
    assertThat(failure(session.ask("r", ""))).isNotNull();
    order.set(new NotedOrder("a", null));
    get(node.operations.resume(session.id(), 1, "ops"));
    assertThat(failure(session.ask("r", ""))).hasMessageContaining("down");
    order.set(new NotedOrder("a", "changed"));
    get(node.operations.resume(session.id(), 1, "ops"));
    assertThatThrownBy(() -> get(session.ask("r", "")))
        .isInstanceOf(SessionException.Diverged.class);
  }
}
