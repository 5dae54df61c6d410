package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.session.archive.PendingCall;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Turns that wait, and so run again against their record. */
class WaitTest extends OnSharedNode {
  @Test
  void aStepIsRetriedAndItsLastFailureIsRecorded() {
    AtomicInteger tries = new AtomicInteger();
    Session<String, String> session =
        node.session(
            "retry",
            (turn, request) -> {
              String outcome;
              try {
                outcome =
                    turn.step(
                        Call.of("flaky", String.class).withRetries(3, Duration.ofMillis(1)),
                        "",
                        input -> {
                          throw new IOException("try " + tries.incrementAndGet());
                        });
              } catch (CallFailedException e) {
                outcome = e.failure().toString();
              }
              turn.sleep(Duration.ofMillis(1));
              return outcome;
            });
    assertThat(get(session.ask("r1", ""))).isEqualTo("java.io.IOException: try 3");
    assertThat(tries).hasValue(3);
  }

  @Test
  void parallelStepsKeepTheirOwnResultsOnReplay() {
    CountDownLatch secondDone = new CountDownLatch(1);
    AtomicInteger runs = new AtomicInteger();
    Session<String, String> session =
        node.session(
            "parallel",
            (turn, request) -> {
              List<String> results =
                  turn.parallel(
                      List.<Calls.Branch<String>>of(
                          calls ->
                              calls.step(
                                  "same",
                                  "",
                                  String.class,
                                  input ->
                                      secondDone.await(1, TimeUnit.MINUTES)
                                          ? "first" + runs.incrementAndGet()
                                          : ""),
                          calls -> {
                            String result =
                                calls.step(
                                    "same",
                                    "",
                                    String.class,
                                    input -> "second" + runs.incrementAndGet());
                            secondDone.countDown();
                            return result;
                          }));
              turn.sleep(Duration.ofMillis(1));
              return results.toString();
            });
    assertThat(get(session.ask("r1", ""))).isEqualTo("[first2, second1]");
  }

  @Test
  void twoApprovalsAnsweredInReverseAndTwiceEachGetTheirOwnAnswerOnce() {
    Session<String, String> session =
        node.session(
            "approvals",
            (turn, request) ->
                turn.parallel(
                        Stream.of("a", "b")
                            .<Calls.Branch<String>>map(name ->
                                calls -> name + ":" + calls.awaitApproval(name, name).comment())
                            .toList())
                    .toString());
    CompletionStage<String> reply = session.ask("r1", "");
    node.awaitStatus(session.id(), SessionStatus.AWAITING_APPROVAL);
    Map<String, String> ids =
        node.pending(session.id()).stream()
            .collect(Collectors.toMap(PendingCall::name, PendingCall::id));
    get(node.operations.answer(session.id(), ids.get("b"), new Approval(true, "ops", "for b")));
    assertThatThrownBy(() ->
            get(
                node.operations.answer(
                    session.id(), ids.get("b"), new Approval(true, "ops", "again"))))
        .isInstanceOf(SessionException.Refused.class);
    get(node.operations.answer(session.id(), ids.get("a"), new Approval(true, "ops", "for a")));
    assertThat(get(reply)).isEqualTo("[a:for a, b:for b]");
  }

  @Test
  void signalsAreTakenOnceAndInOrderWhetherEarlyOrLate() {
    Session<String, String> session =
        node.session(
            "signals",
            (turn, request) ->
                turn.awaitSignal("go", String.class)
                    + turn.awaitSignal("go", String.class)
                    + turn.awaitSignal("go", String.class, Duration.ofMillis(20)).orElse("-"));
    get(session.signal("s1", "go", "a"));
    get(session.signal("s1", "go", "a"));
    CompletionStage<String> reply = session.ask("r1", "");
    node.awaitStatus(session.id(), SessionStatus.WAITING);
    get(session.signal("s2", "go", "b"));
    assertThat(get(reply)).isEqualTo("ab-");
  }

  @Test
  void recordedTimeRandomNumbersAndIdsSurviveARerun() {
    List<String> seen = new CopyOnWriteArrayList<>();
    Session<String, String> session =
        node.session(
            "recorded",
            (turn, request) -> {
              seen.add(turn.now() + " " + turn.random().nextLong() + " " + turn.newId());
              turn.sleep(Duration.ofMillis(1));
              return "";
            });
    get(session.ask("r1", ""));
    assertThat(seen).hasSize(2).containsOnly(seen.get(0));
  }

  @Test
  void codeThatCatchesEverythingCannotSwallowASuspensionOrACancel() {
    List<String> effects = new CopyOnWriteArrayList<>();
    Session<String, String> session =
        node.session(
            "swallow",
            (turn, request) -> {
              turn.onFailure("undo", "undo", (input, key) -> effects.add(input));
              try {
                turn.awaitApproval("large", request);
              } catch (Throwable swallowed) {
                turn.progress("ignored " + swallowed);
              }
              return ""
                  + turn.effect("pay", "pay", Boolean.class, (input, key) -> effects.add(input));
            });
    CompletionStage<String> reply = session.ask("r1", "");
    node.awaitStatus(session.id(), SessionStatus.AWAITING_APPROVAL);
    get(node.operations.cancel(session.id(), "ops", "changed our mind"));
    assertThatThrownBy(() -> get(reply))
        .isInstanceOfSatisfying(
            SessionException.TurnFailed.class,
            e -> assertThat(e.failure().type()).isEqualTo(SessionException.TurnFailed.CANCELLED));
    assertThat(effects).containsExactly("undo");
  }
}
