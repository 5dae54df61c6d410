package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Branches that race, fail fast, compensate and change the state. */
class BranchesTest extends OnSharedNode {
  private final List<String> log = new CopyOnWriteArrayList<>();
  private final Semaphore release = new Semaphore(0);

  @AfterEach
  void releaseSteps() {
    release.release(100);
  }

  /** As a read from a socket does. */
  private String ignoreInterrupts(Calls calls) {
    return calls.step(
        "slow",
        "",
        String.class,
        none -> {
          release.acquireUninterruptibly();
          return "slow";
        });
  }

  private void book(Calls calls, String what) {
    calls.effect("book", what, Boolean.class, (input, key) -> log.add("book " + input));
    calls.onFailure("undo", what, (input, key) -> log.add("undo " + input));
    calls.state().put(what, true);
  }

  @Test
  void aTimerASignalAndAnApprovalDoNotWaitForASiblingsStep() {
    Session<String, String> session =
        node.session(
            "sibling",
            (turn, request) ->
                turn.parallel(
                        List.<Calls.Branch<String>>of(
                            this::ignoreInterrupts,
                            calls -> {
                              calls.sleep(Duration.ofMillis(20));
                              String signal = calls.awaitSignal("go", String.class);
                              calls.awaitApproval("release", "");
                              calls.step(
                                  "release",
                                  "",
                                  Boolean.class,
                                  none -> {
                                    release.release();
                                    return true;
                                  });
                              return signal;
                            }))
                    .toString());
    CompletionStage<String> reply = session.ask("1", "");
    eventually(() ->
        get(session.waitingFor()).calls().stream().anyMatch(call -> call.name().equals("go")));
    get(session.signal("bad", "go", List.of()));
    get(session.signal("good", "go", "went"));
    node.approve(session.id());
    assertThat(get(reply)).isEqualTo("[slow, went]");
  }

  @Test
  void aRaceLeavesALosersStepBehindUndoesItAndKeepsItsWinnerOnReplay() {
    Agent<String, String> agent =
        (turn, request) -> {
          String winner =
              turn.race(
                  List.<Calls.Branch<String>>of(
                      calls -> {
                        book(calls, "train");
                        return ignoreInterrupts(calls);
                      },
                      calls -> {
                        book(calls, "plane");
                        return calls.awaitSignal("seat", String.class);
                      }));
          turn.sleep(Duration.ofMillis(1));
          return winner + turn.state().keys();
        };
    Session<String, String> session = node.session("race", agent);
    CompletionStage<String> reply = session.ask("1", "");
    eventually(release::hasQueuedThreads);
    get(session.signal("s", "seat", "12A"));
    assertThat(get(reply)).isEqualTo("12A[plane]");
    assertThat(log).containsExactlyInAnyOrder("book train", "book plane", "undo train");
    assertThat(node.history(session.id())).contains("1.1 race decided by branch 1");
    node.assertReplays(session.id(), agent);
  }

  @Test
  void aLoserTakesNoSignalForGood() {
    Agent<String, String> agent =
        (turn, request) ->
            turn.race(
                List.<Calls.Branch<String>>of(
                    calls ->
                        calls.race(
                            List.<Calls.Branch<String>>of(
                                inner -> inner.awaitSignal("a", String.class),
                                inner -> inner.awaitSignal("never", String.class))),
                    calls -> calls.awaitSignal("b", String.class)));
    Session<String, String> session = node.session("select", agent);
    List<String> sent = List.of("a1", "b1", "a2", "b2", "a3", "b3");
    sent.forEach(value -> get(session.signal(value, value.substring(0, 1), value)));
    assertThat(sent.stream().map(id -> get(session.ask(id, ""))))
        .containsExactlyInAnyOrderElementsOf(sent)
        .containsSubsequence("a1", "a2", "a3")
        .containsSubsequence("b1", "b2", "b3");
    node.assertReplays(session.id(), agent);
  }

  @Test
  void aLosersEffectInDoubtIsSettledBeforeTheRaceReturns() {
    Session<String, String> session =
        node.session(
            "doubtful-race",
            (turn, request) ->
                turn.race(
                    List.<Calls.Branch<String>>of(
                        calls -> {
                          calls.effect(
                              "pay",
                              "",
                              String.class,
                              (input, key) -> {
                                throw new IOException("lost");
                              });
                          calls.onFailure("refund", "", (input, key) -> log.add("refund"));
                          return "paid";
                        },
                        calls -> calls.awaitSignal("go", String.class))));
    get(session.submit("1", ""));
    node.awaitStatus(session.id(), SessionStatus.IN_DOUBT);
    get(session.signal("s", "go", "signal"));
    eventually(() -> node.history(session.id()).contains("1.1 race decided by branch 1"));
    node.awaitStatus(session.id(), SessionStatus.IN_DOUBT);
    get(node.operations.resolve(session.id(), "1.1.0.1", new Resolution.Happened("yes"), "ops"));
    assertThat(get(session.ask("1", ""))).isEqualTo("signal");
    assertThat(log).containsExactly("refund");
  }

  @Test
  void theFirstFailureCancelsAChildAndUndoesEveryBranch() {
    Session<String, String> child =
        node.session("sleeper", (turn, request) -> turn.awaitSignal("never", String.class));
    Agent<String, String> agent =
        (turn, request) ->
            turn.failFast(
                    List.<Calls.Branch<String>>of(
                        calls -> {
                          book(calls, "hotel");
                          return "booked";
                        },
                        calls -> calls.ask(child, ""),
                        calls -> {
                          throw new IllegalStateException(calls.awaitSignal("fail", String.class));
                        }))
                .toString();
    Session<String, String> session = node.session("fail-fast", agent);
    CompletionStage<String> reply = session.ask("1", "");
    node.awaitStatus(child.id(), SessionStatus.WAITING);
    node.awaitStatus(session.id(), SessionStatus.WAITING);
    get(session.signal("s", "fail", "sold out"));
    assertThatThrownBy(() -> get(reply)).hasMessageEndingWith("sold out");
    assertThat(log).containsExactly("book hotel", "undo hotel");
    assertThat(get(child.waitingFor()).status()).isEqualTo(SessionStatus.IDLE);
    assertThatThrownBy(() -> get(node.operations.resume(session.id(), 1, "ops")))
        .hasMessageContaining("compensations ran");
    node.assertReplays(session.id(), agent);
  }

  @Test
  void aGroupThatFailedFastCanBeResumed() {
    AtomicBoolean broken = new AtomicBoolean(true);
    Session<String, String> session =
        node.session(
            "resumed-group",
            (turn, request) ->
                turn.failFast(
                        List.<Calls.Branch<String>>of(
                            calls -> calls.awaitSignal("go", String.class),
                            calls ->
                                calls.step(
                                    "read",
                                    "",
                                    String.class,
                                    none -> broken.get() ? "".substring(1) : "read")))
                    .toString());
    assertThatThrownBy(() -> get(session.ask("1", ""))).hasMessageContaining("read failed");
    broken.set(false);
    get(session.signal("s", "go", "went"));
    get(node.operations.resume(session.id(), 1, "ops"));
    assertThat(get(session.ask("1", ""))).isEqualTo("[went, read]");
  }

  @Test
  void theCompensationsOfBranchesRunWhenTheTurnFailsOrIsCancelled() {
    Session<String, String> session =
        node.session(
            "saga",
            (turn, request) -> {
              book(turn, "first");
              turn.parallel(
                  List.<Calls.Branch<String>>of(
                      calls -> {
                        book(calls, "left");
                        return "";
                      },
                      calls -> {
                        book(calls, "right");
                        return request.equals("wait")
                            ? calls.awaitSignal("never", String.class)
                            : "";
                      }));
              throw new IllegalStateException("late");
            });
    assertThatThrownBy(() -> get(session.ask("1", "fail"))).hasMessageEndingWith("late");
    assertThat(log).endsWith("undo right", "undo left", "undo first");
    log.clear();
    CompletionStage<String> reply = session.ask("2", "wait");
    node.awaitStatus(session.id(), SessionStatus.WAITING);
    get(node.operations.cancel(session.id(), "ops", ""));
    assertThatThrownBy(() -> get(reply)).hasMessageEndingWith("by ops");
    assertThat(log).endsWith("undo right", "undo left", "undo first");
  }

  @Test
  void twoBranchesMayNotChangeOneNameAndWhatALoserKeptStays() {
    Agent<String, String> agent =
        (turn, request) -> {
          Calls.Branch<String> counting =
              calls -> {
                calls.state().put("count", 1);
                return "";
              };
          return request.equals("clash")
              ? turn.parallel(List.of(counting, counting)).toString()
              : turn.race(
                  List.<Calls.Branch<String>>of(
                      counting,
                      calls -> {
                        calls.state().append("notes", "kept");
                        calls.state().keep("notes");
                        calls.state().append("notes", "dropped");
                        return calls.awaitSignal("never", String.class);
                      }));
        };
    Session<String, String> session = node.session("shared", agent);
    assertThatThrownBy(() -> get(session.ask("1", "clash")))
        .hasMessageContaining("Two branches changed count");
    get(session.ask("2", ""));
    assertThat(get(session.state()).list("notes", String.class)).containsExactly("kept");
    assertThat(get(session.state()).keys()).containsExactly("count");
    node.assertReplays(session.id(), agent);
  }
}
