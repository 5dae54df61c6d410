package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Interrupts, and what a thread may carry. */
class ThreadsTest {
  @TempDir Path folder;
  private final CompletableFuture<Boolean> inStep = new CompletableFuture<>();
  private final CompletableFuture<String> never = new CompletableFuture<>();
  private final List<String> events = new CopyOnWriteArrayList<>();

  @AfterEach
  void freeTheThreads() {
    never.complete("late");
  }

  /** Its step heeds an interrupt, swallows it, is deaf to it, or runs on a thread of its own. */
  private Agent<String, String> blocking(String manner) {
    Call<String> call = Call.of("think", String.class);
    return (turn, request) -> {
      turn.onFailure(
          "undo",
          "",
          (input, key) ->
              events.add("undone, interrupted " + Thread.currentThread().isInterrupted()));
      return turn.step(
          manner.equals("timed") ? call.withTimeout(Duration.ofHours(1)) : call,
          "",
          input -> {
            if (!inStep.complete(true)) {
              return "whole";
            }
            try {
              return manner.equals("deaf") ? never.join() : never.get();
            } catch (InterruptedException e) {
              events.add("interrupted");
              if (manner.equals("swallows")) {
                Thread.currentThread().interrupt();
                return "half an answer";
              }
              throw e;
            }
          });
    };
  }

  @ParameterizedTest
  @ValueSource(strings = {"heeds", "swallows", "deaf", "timed"})
  void aCancelInterruptsAStep(String manner) {
    try (TestNode node = new TestNode(Backend.H2.create(folder))) {
      Session<String, String> session = node.session("a", blocking(manner));
      CompletionStage<String> reply = session.ask("r", "");
      inStep.join();
      get(node.operations.cancel(session.id(), "ops", ""));

      assertThatThrownBy(() -> get(reply)).hasMessageContaining("cancelled");
      assertThat(events)
          .endsWith("undone, interrupted false")
          .hasSize(manner.equals("deaf") ? 1 : 2);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"heeds", "swallows", "deaf"})
  void aShutdownInterruptsAStepWhichThenRunsAgain(String manner) {
    TestDatabase database = Backend.H2.create(folder);
    // With these limits, a shutdown that waits for the step would outlast the test.
    String patient =
        "pekko { cluster.sharding.handoff-timeout = 1h, coordinated-shutdown.phases.cluster-sharding-shutdown-region.timeout = 1h }";
    try (TestNode node = new TestNode(database, patient)) {
      get(node.session("a", blocking(manner)).submit("r", ""));
      inStep.join();
    }
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = node.session("a", blocking(manner));
      assertThat(get(session.ask("r", ""))).isEqualTo("whole");
      assertThat(node.history(session.id()))
          .anyMatch(line -> line.contains("given up by its process"))
          .noneMatch(line -> line.contains("death"));
    }
  }

  @Test
  void nothingPassesBetweenTurnsByWayOfAThread() {
    ThreadLocal<String> plain = new ThreadLocal<>();
    ThreadLocal<String> inherited = new InheritableThreadLocal<>();
    ClassLoader usual = Thread.currentThread().getContextClassLoader();
    Supplier<String> seen =
        () ->
            plain.get()
                + " "
                + inherited.get()
                + " "
                + usual.equals(Thread.currentThread().getContextClassLoader());
    Call<String> timed = Call.of("tool", String.class).withTimeout(Duration.ofMinutes(1));
    Agent<String, String> agent =
        (turn, user) -> {
          String found = seen.get() + ", " + turn.effect(timed, "", (input, key) -> seen.get());
          Calls.Branch<String> leak =
              calls -> {
                plain.set(user);
                inherited.set(user);
                Thread.currentThread().setContextClassLoader(ClassLoader.getPlatformClassLoader());
                return calls.effect(timed, "", (input, key) -> inherited.get());
              };
          return found + ", " + turn.parallel(List.of(leak)).get(0) + leak.run(turn);
        };
    // With one slot, each turn is started by the thread of the one before.
    try (TestNode node =
        new TestNode(Backend.H2.create(folder), "holdfast.sessions.max-running-turns = 1")) {
      Sessions<String, String> sessions =
          node.embedded.holdfast().register("a", String.class, String.class, agent);
      List<CompletionStage<String>> replies =
          IntStream.range(0, 30)
              .mapToObj(user -> sessions.get("s" + user).ask("r", "<" + user + ">"))
              .toList();
      for (int user = 0; user < 30; user++) {
        assertThat(get(replies.get(user)))
            .isEqualTo("null null true, null null true, <" + user + "><" + user + ">");
      }
    }
  }

  @Test
  void aTurnThatIsKeptCannotBeUsedFromALaterTurnOnItsThread() {
    List<Turn> kept = new CopyOnWriteArrayList<>();
    try (TestNode node = new TestNode(Backend.H2.create(folder))) {
      Session<String, String> session =
          node.session(
              "a",
              (turn, request) -> {
                kept.forEach(
                    old -> assertThatThrownBy(old::now).hasMessageContaining("after its end"));
                kept.add(turn);
                return request;
              });
      IntStream.range(0, 20)
          .forEach(turn -> assertThat(get(session.ask("r" + turn, "ok"))).isEqualTo("ok"));
    }
  }

  @Test
  void aCancelEndsTurnsThatWereWokenAndWaitForASlot() {
    try (TestNode node =
        new TestNode(Backend.H2.create(folder), "holdfast.sessions.max-running-turns = 1")) {
      List<Session<String, String>> waiting =
          List.of(
              node.session(
                  "two",
                  (turn, request) ->
                      turn.<String>parallel(
                              List.of(
                                  calls -> calls.awaitSignal("a", String.class),
                                  calls -> calls.awaitSignal("b", String.class)))
                          .toString()),
              node.session(
                  "misfit", (turn, request) -> turn.awaitSignal("a", Integer.class).toString()));
      for (Session<String, String> session : waiting) {
        get(session.submit("r", ""));
        node.awaitStatus(session.id(), SessionStatus.WAITING);
      }
      get(node.session("busy", blocking("deaf")).submit("r", ""));
      inStep.join();
      for (Session<String, String> session : waiting) {
        get(session.signal("s", "a", "text"));
        get(node.operations.cancel(session.id(), "ops", ""));
      }
      never.complete("");
      for (Session<String, String> session : waiting) {
        assertThatThrownBy(() -> get(session.ask("r", ""))).hasMessageContaining("cancelled");
      }
    }
  }

  @OnEachBackend
  void anInterruptStaysWithItsThreadAndRepeatsNoEffect(Backend backend) {
    try (TestNode node = new TestNode(backend.create(folder))) {
      List<String> keys = new CopyOnWriteArrayList<>();
      SplittableRandom random = new SplittableRandom(7);
      Session<String, String> session =
          node.session(
              "interrupted",
              (turn, request) -> {
                Thread self = Thread.currentThread();
                int kept = 0;
                for (int call = 0; call < 200; call++) {
                  // Before, during or after the commit.
                  long delay = random.nextLong(600_000);
                  CompletableFuture<Void> sent =
                      CompletableFuture.runAsync(() -> {
                        LockSupport.parkNanos(delay);
                        self.interrupt();
                      });
                  turn.effect("pay", call, Boolean.class, (input, key) -> keys.add(key));
                  sent.join();
                  kept += Thread.interrupted() ? 1 : 0;
                }
                return kept + " kept";
              });
      assertThat(get(session.ask("r1", ""))).isEqualTo("200 kept");
      assertThat(keys).hasSize(200).doesNotHaveDuplicates();
      assertThat(node.store().verify(session.id().streamId())).isEmpty();
    }
  }
}
