package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Turns with many waits, and sessions with many turns. */
class LongSessionTest {
  @TempDir Path folder;

  private final AtomicInteger runs = new AtomicInteger();

  private TestDatabase database() {
    List<Backend> backends = Backend.available();
    return backends.getLast().create(folder);
  }

  @Test
  @Tag("long")
  void oldIdsLeaveMemoryAndAreStillTakenOnce() {
    TestDatabase database = database();
    Agent<String, String> agent =
        (turn, request) ->
            request
                + " "
                + runs.incrementAndGet()
                + turn.awaitSignal("go", String.class, Duration.ZERO).orElse("");
    int turns = 900;
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session =
          node.session(
              "a",
              (turn, request) ->
                  turn.number() == 1 ? turn.awaitSignal("go", String.class) : request);
      get(session.signal("first", "go", "signalled"));
      IntStream.range(0, turns).forEach(turn -> get(session.ask("r" + turn, "q" + turn)));
      assertThat(node.history(session.id())).contains("1024 old ids filed");
      assertThat(get(session.ask("r5", "q5"))).isEqualTo("q5");
    }
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = node.session("a", agent);
      assertThat(get(session.ask("r0", "q0"))).isEqualTo("signalled");
      assertThatThrownBy(() -> get(session.ask("r1", "other")))
          .hasMessageContaining("another body");
      get(session.signal("first", "go", " again"));
      assertThat(runs).hasValue(0);
      assertThat(get(session.ask("new", "q"))).isEqualTo("q 2");
      assertThat(node.read(archive -> archive.stateAfterTurn(session.id(), 3)).turns())
          .isEqualTo(3);
      assertThat(node.read(archive -> archive.replay(session.id(), Long.MAX_VALUE)).identical())
          .isTrue();
    }
  }

  /** So many calls let each wait keep its thread for ten seconds, however slow the machine is. */
  private <T> T afterManyCalls(Turn turn, Supplier<T> rest) {
    runs.incrementAndGet();
    IntStream.range(0, 10_000).forEach(call -> turn.now());
    turn.effect("mark", "", String.class, (input, key) -> "");
    return rest.get();
  }

  @Test
  void aLongTurnIsNotReplayedForItsSleepsAndSignals() {
    try (TestNode node = new TestNode(database())) {
      Session<String, String> session =
          node.session(
              "a",
              (turn, request) ->
                  afterManyCalls(
                      turn,
                      () -> {
                        Calls.Branch<String> listen =
                            calls ->
                                IntStream.range(0, 50)
                                    .mapToObj(wait -> {
                                      calls.sleep(Duration.ofMillis(1));
                                      return calls.awaitSignal("go", String.class);
                                    })
                                    .collect(Collectors.joining(","));
                        return String.join(",", turn.parallel(List.of(listen, listen)))
                            + turn.awaitSignal("never", String.class, Duration.ofMillis(5))
                                .orElse("");
                      }));
      get(session.submit("r", ""));
      List<String> sent = IntStream.range(0, 100).mapToObj(Integer::toString).toList();
      sent.forEach(signal -> get(session.signal(signal, "go", signal)));
      assertThat(get(session.ask("r", "")).split(",", -1))
          .containsExactlyInAnyOrderElementsOf(sent);
      assertThat(runs).hasValue(1);
    }
  }

  @Test
  void aWaitOnItsThreadHeedsAShutdownAndACancel() {
    TestDatabase database = database();
    Agent<String, String> agent =
        (turn, request) ->
            afterManyCalls(
                turn,
                () -> turn.awaitSignal("go", String.class) + turn.awaitSignal("go", String.class));
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = node.session("a", agent);
      get(session.submit("r", ""));
      eventually(() -> waitsAt(node, session, "1.10002"));
    }
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = node.session("a", agent);
      node.awaitStatus(session.id(), SessionStatus.WAITING);
      get(session.signal("s", "go", ""));
      eventually(() -> waitsAt(node, session, "1.10003"));
      get(node.operations.cancel(session.id(), "ops", ""));
      assertThatThrownBy(() -> get(session.ask("r", ""))).hasMessageContaining("cancelled");
    }
  }

  @Test
  void aBranchThatKeepsWaitingOnItsThreadDoesNotStrandOneThatSuspended() {
    AtomicBoolean done = new AtomicBoolean();
    try (TestNode node = new TestNode(database())) {
      Session<String, String> session =
          node.session(
              "a",
              (turn, request) -> {
                IntStream.range(0, 100).forEach(call -> turn.now());
                turn.effect("mark", "", String.class, (input, key) -> "");
                return turn.<Boolean>parallel(
                        List.of(
                            calls -> {
                              calls.sleep(Duration.ofMillis(500));
                              return calls.effect(
                                  "finish",
                                  "",
                                  Boolean.class,
                                  (input, key) -> done.getAndSet(true));
                            },
                            calls -> {
                              while (!calls.step("look", "", Boolean.class, input -> done.get())) {
                                calls.sleep(Duration.ofMillis(20));
                              }
                              return true;
                            }))
                    .toString();
              });
      assertThat(get(session.ask("r", ""))).isEqualTo("[false, true]");
    }
  }

  private static boolean waitsAt(TestNode node, Session<?, ?> session, String callId) {
    return node.pending(session.id()).stream().anyMatch(call -> call.id().equals(callId));
  }
}
