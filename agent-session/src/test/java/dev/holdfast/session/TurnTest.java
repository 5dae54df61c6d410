package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.type.TypeReference;
import com.sun.net.httpserver.HttpServer;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.session.archive.Parity;
import dev.holdfast.session.archive.PendingCall;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What one turn can do, on one node that stays up. */
class TurnTest {
  private static TestNode node;

  record Order(String id, long cents, List<String> items) {}

  @BeforeAll
  static void start(@TempDir Path folder) {
    node =
        new TestNode(
            Backend.H2.create(folder),
            "holdfast.sessions { snapshot-every = 2, max-value-size = 1MiB, idle-timeout = 50ms, waiting-timeout = 50ms }");
  }

  @AfterAll
  static void stop() {
    node.close();
  }

  @Test
  void aRequestIdRunsOnceAndRefusesAnotherBody() {
    AtomicInteger runs = new AtomicInteger();
    Session<String, String> session =
        node.session(
            "once",
            (turn, request) ->
                request
                    + turn.effect(
                        "count", request, Integer.class, (input, key) -> runs.incrementAndGet()));
    CompletionStage<String> first = session.ask("r1", "a");
    CompletionStage<String> second = session.ask("r1", "a");
    assertThat(List.of(get(first), get(second), get(session.ask("r1", "a")))).containsOnly("a1");
    assertThatThrownBy(() -> get(session.ask("r1", "b")))
        .isInstanceOf(SessionException.Refused.class)
        .hasMessageContaining("another body");
    assertThat(runs).hasValue(1);
  }

  @Test
  void turnsRunInTheOrderOfAskingAndReplayBitForBit() {
    Session<String, String> session =
        node.session(
            "order",
            (turn, request) -> {
              turn.state().append("seen", request);
              turn.state().put("last", request);
              return String.valueOf(turn.number());
            });
    List<String> requests = IntStream.range(0, 41).mapToObj(i -> "request " + i).toList();
    requests.stream().map(request -> session.ask(request, request)).toList().forEach(TestNode::get);
    StateView live = get(session.state());
    assertThat(live.list("seen", String.class)).isEqualTo(requests);
    eventually(
        () ->
            node.read(archive -> archive.replay(session.id(), Long.MAX_VALUE))
                    .fromSnapshot()
                    .snapshotSequence()
                == 80);
    Parity parity = node.read(archive -> archive.replay(session.id(), Long.MAX_VALUE));
    assertThat(parity.identical()).isTrue();
    assertThat(parity.fromStart().state().digest()).isEqualTo(live.digest());
    assertThat(
            node.read(archive -> archive.stateAfterTurn(session.id(), 3))
                .state()
                .get("last", String.class))
        .contains("request 2");
    eventually(
        () ->
            node.read(archive -> archive.snapshots(session.id())).stream()
                    .filter(info -> info.parent() == null)
                    .count()
                == 2);
  }

  @Test
  void twoIdenticalCallsAreTwoEffectsWithTwoKeys() {
    List<String> keys = new CopyOnWriteArrayList<>();
    Calls.Tool<String, Integer> tool = (input, key) -> keys.add(key) ? keys.size() : 0;
    Session<String, String> session =
        node.session(
            "twice",
            (turn, request) ->
                turn.effect("pay", "x", Integer.class, tool)
                    + ","
                    + turn.effect("pay", "x", Integer.class, tool));
    assertThat(get(session.ask("r1", ""))).isEqualTo("1,2");
    assertThat(get(session.ask("r2", ""))).isEqualTo("3,4");
    assertThat(keys).hasSize(4).doesNotHaveDuplicates();
  }

  @Test
  void aToolThatOutlastsEveryTimeoutRunsOnce() throws Exception {
    AtomicInteger runs = new AtomicInteger();
    Instant longAfterEveryTimeout = Instant.now().plusMillis(2500);
    Session<String, String> session =
        node.session(
            "slow",
            (turn, request) ->
                turn.effect(
                    "slow",
                    "",
                    String.class,
                    (input, key) -> {
                      runs.incrementAndGet();
                      eventually(() -> Instant.now().isAfter(longAfterEveryTimeout));
                      return "done";
                    }));
    get(session.submit("r1", ""));
    node.awaitStatus(session.id(), SessionStatus.IDLE);
    assertThat(get(session.ask("r1", ""))).isEqualTo("done");
    assertThat(runs).hasValue(1);
  }

  @Test
  void resultsKeepTheirGenericTypes() {
    Call<Map<String, List<Order>>> call = Call.of("orders", new TypeReference<>() {});
    Session<String, String> session =
        node.session(
            "generic",
            (turn, request) ->
                turn.step(
                        call, request, id -> Map.of(id, List.of(new Order("o", 7, List.of("tea")))))
                    .get(request)
                    .get(0)
                    .items()
                    .get(0));
    assertThat(get(session.ask("r1", "c"))).isEqualTo("tea");
  }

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
  void aTimeoutFailsAStepButPutsAnEffectInDoubt() {
    Call<Boolean> call = Call.of("hang", Boolean.class).withTimeout(Duration.ofMillis(20));
    Session<String, String> step =
        node.session(
            "step-timeout",
            (turn, request) ->
                ""
                    + turn.step(
                        call, "", input -> new CountDownLatch(1).await(1, TimeUnit.MINUTES)));
    Session<String, String> effect =
        node.session(
            "effect-timeout",
            (turn, request) ->
                ""
                    + turn.effect(
                        call,
                        "",
                        (input, key) -> new CountDownLatch(1).await(1, TimeUnit.MINUTES)));
    assertThatThrownBy(() -> get(step.ask("r1", "")))
        .isInstanceOf(SessionException.TurnFailed.class)
        .hasMessageContaining("TimeoutException");
    assertThatThrownBy(() -> get(effect.ask("r1", "")))
        .isInstanceOf(SessionException.Parked.class)
        .hasMessageContaining("20 ms");
  }

  @Test
  void anOperatorResolvesAnEffectInDoubtEachOfThreeWays() {
    List<String> keys = new CopyOnWriteArrayList<>();
    Session<String, String> session =
        node.session(
            "doubt",
            (turn, request) ->
                turn.effect(
                    "pay",
                    request,
                    String.class,
                    (input, key) -> {
                      keys.add(key);
                      if (Collections.frequency(keys, key) == 1) {
                        throw new OutcomeUnknownException("connection reset", null);
                      }
                      return "sent again";
                    }));
    Function<Resolution, String> resolved =
        resolution -> {
          String requestId = resolution.toString();
          assertThatThrownBy(() -> get(session.ask(requestId, "")))
              .isInstanceOf(SessionException.Parked.class);
          PendingCall call = node.pending(session.id()).get(0);
          assertThat(call.key()).isEqualTo(keys.get(keys.size() - 1));
          get(node.operations.resolve(session.id(), call.id(), resolution, "ops"));
          return get(session.ask(requestId, ""));
        };
    assertThat(resolved.apply(new Resolution.Happened("by hand"))).isEqualTo("by hand");
    assertThatThrownBy(() -> resolved.apply(new Resolution.Failed("never arrived")))
        .hasMessageContaining("never arrived");
    assertThat(resolved.apply(new Resolution.SendAgain())).isEqualTo("sent again");
    assertThat(keys).hasSize(4);
  }

  @Test
  void aConnectionThatBreaksLeavesAnEffectInDoubtButOneThatIsRefusedFailsIt() throws IOException {
    AtomicInteger arrived = new AtomicInteger();
    HttpServer receiver =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    receiver.createContext(
        "/",
        exchange -> {
          arrived.incrementAndGet();
          exchange.close();
        });
    HttpRequest post =
        HttpRequest.newBuilder(URI.create("http://localhost:" + receiver.getAddress().getPort()))
            .POST(HttpRequest.BodyPublishers.noBody())
            .build();
    Agent<String, String> agent =
        (turn, request) ->
            turn.effect(
                Call.of("pay", String.class).withRetries(2, Duration.ZERO),
                "",
                (input, key) ->
                    HttpClient.newHttpClient()
                        .send(post, HttpResponse.BodyHandlers.ofString())
                        .body());
    receiver.start();
    try {
      assertThatThrownBy(() -> get(node.session("broken", agent).ask("r1", "")))
          .isInstanceOf(SessionException.Parked.class);
    } finally {
      receiver.stop(0);
    }
    assertThat(arrived).hasValue(1);
    assertThatThrownBy(() -> get(node.session("refused", agent).ask("r1", "")))
        .isInstanceOf(SessionException.TurnFailed.class)
        .hasMessageContaining("ConnectException");
  }

  @Test
  void theOtherPoliciesNeedNoOperator() {
    List<String> keys = new CopyOnWriteArrayList<>();
    Calls.Tool<String, String> tool =
        (input, key) -> {
          keys.add(key);
          if (Collections.frequency(keys, key) == 1) {
            throw new OutcomeUnknownException("connection reset", null);
          }
          return "second";
        };
    Call<String> call = Call.of("pay", String.class);
    Session<String, String> session =
        node.session(
            "policies",
            (turn, request) ->
                turn.effect(call.whenInDoubt(InDoubt.sendAgain()), "", tool)
                    + " "
                    + turn.effect(
                        call.whenInDoubt(InDoubt.askProvider(key -> Optional.of("found"))),
                        "",
                        tool)
                    + " "
                    + turn.effect(
                        call.whenInDoubt(InDoubt.askProvider(key -> Optional.empty())), "", tool));
    assertThat(get(session.ask("r1", ""))).isEqualTo("second found second");
    assertThat(keys).hasSize(5);
    assertThat(Set.copyOf(keys)).hasSize(3);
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
                            .<Calls.Branch<String>>map(
                                name ->
                                    calls -> name + ":" + calls.awaitApproval(name, name).comment())
                            .toList())
                    .toString());
    CompletionStage<String> reply = session.ask("r1", "");
    node.awaitStatus(session.id(), SessionStatus.AWAITING_APPROVAL);
    Map<String, String> ids =
        node.pending(session.id()).stream()
            .collect(Collectors.toMap(PendingCall::name, PendingCall::id));
    get(node.operations.answer(session.id(), ids.get("b"), new Approval(true, "ops", "for b")));
    assertThatThrownBy(
            () ->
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
  void aFailureRunsCompensationsLastFirstAndDropsStateChanges() {
    List<String> undone = new CopyOnWriteArrayList<>();
    Session<String, String> session =
        node.session(
            "saga",
            (turn, request) -> {
              turn.state().put("half", "done");
              turn.onFailure("undo", "flight", (input, key) -> undone.add(input));
              turn.onFailure("undo", "hotel", (input, key) -> undone.add(input));
              throw new IllegalStateException("no car");
            });
    for (int ask = 0; ask < 2; ask++) {
      assertThatThrownBy(() -> get(session.ask("r1", "")))
          .isInstanceOf(SessionException.TurnFailed.class)
          .hasMessageContaining("no car");
    }
    assertThat(undone).containsExactly("hotel", "flight");
    assertThat(get(session.state()).keys()).isEmpty();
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

  @Test
  void valuesOverTheLimitGiveAClearErrorAndTheSessionLivesOn() {
    String huge = "x".repeat(2 << 20);
    AtomicInteger runs = new AtomicInteger();
    Session<String, String> session =
        node.session(
            "limits",
            (turn, request) ->
                turn.effect(
                    Call.of("fetch", String.class).withRetries(3, Duration.ZERO),
                    request,
                    (input, key) -> runs.incrementAndGet() == 1 ? huge : "small"));
    assertThatThrownBy(() -> get(session.ask("r0", huge)))
        .isInstanceOf(SessionException.TooLarge.class)
        .hasMessageContaining("max-value-size");
    assertThatThrownBy(() -> get(session.ask("r1", "")))
        .isInstanceOf(SessionException.TurnFailed.class)
        .hasMessageContaining("max-value-size");
    assertThat(runs).hasValue(1);
    assertThat(get(session.ask("r2", ""))).isEqualTo("small");
  }

  @Test
  void usingTheTurnInsideAStepIsRefused() {
    Session<String, String> session =
        node.session(
            "nested",
            (turn, request) ->
                turn.step(
                    "outer",
                    "",
                    String.class,
                    input -> {
                      turn.state().put("lost on replay", true);
                      return "";
                    }));
    assertThatThrownBy(() -> get(session.ask("r1", ""))).hasMessageContaining("inside a step");
  }

  @Test
  void aWatcherSeesTokensAndCallsButOnlyResultsAreStored() {
    Session<String, String> session =
        node.session(
            "progress",
            (turn, request) ->
                turn.step(
                    "model",
                    "",
                    String.class,
                    input -> {
                      turn.progress("first-token");
                      return "whole";
                    }));
    List<String> seen = new CopyOnWriteArrayList<>();
    session
        .progress()
        .subscribe(
            new Flow.Subscriber<>() {
              @Override
              public void onSubscribe(Flow.Subscription subscription) {
                subscription.request(Long.MAX_VALUE);
              }

              @Override
              public void onNext(Progress progress) {
                seen.add(progress.kind() + " " + progress.text());
              }

              @Override
              public void onError(Throwable failure) {}

              @Override
              public void onComplete() {}
            });
    get(session.ask("r1", ""));
    eventually(() -> seen.size() == 5);
    assertThat(seen)
        .containsExactly(
            "TURN_STARTED ",
            "CALL_STARTED model",
            "TEXT first-token",
            "CALL_FINISHED model",
            "TURN_ENDED ");
    StringBuilder stored = new StringBuilder();
    node.store()
        .readEvents(
            session.id().streamId(),
            1,
            Long.MAX_VALUE,
            event -> stored.append(new String(event.payload(), UTF_8)));
    assertThat(stored).contains("whole").doesNotContain("first-token");
  }

  @Test
  void anErasedSessionLeavesNothingAndItsIdIsNotReused() {
    Session<String, String> session = node.session("erase", (turn, request) -> request);
    get(session.ask("r1", "secret"));
    get(node.operations.erase(session.id()));
    assertThatThrownBy(() -> get(session.ask("r1", "secret")))
        .isInstanceOf(SessionException.Erased.class);
    assertThatThrownBy(() -> get(session.state())).isInstanceOf(SessionException.Erased.class);
    node.store()
        .salvageEvents(session.id().streamId(), (event, follows) -> assertThat(event).isNull());
    assertThat(node.store().verify(session.id().streamId())).isEmpty();
  }

  @Test
  void aForkSharesNothingWithItsParentAndHasItsOwnKeys() {
    List<String> keys = new CopyOnWriteArrayList<>();
    Sessions<String, String> sessions =
        node.embedded
            .holdfast()
            .register(
                "fork",
                String.class,
                String.class,
                (turn, request) -> {
                  turn.effect("pay", request, Boolean.class, (input, key) -> keys.add(key));
                  turn.state().append("seen", request);
                  return turn.state().list("seen", String.class).toString();
                });
    Stream.of("a", "b").forEach(request -> get(sessions.get("parent").ask(request, request)));
    get(node.operations.fork(sessions.get("parent").id(), 1, "child", "ops"));
    assertThat(get(sessions.get("child").ask("b", "b"))).isEqualTo("[a, b]");
    assertThat(get(sessions.get("child").ask("c", "c"))).isEqualTo("[a, b, c]");
    assertThat(get(sessions.get("parent").state()).list("seen", String.class))
        .containsExactly("a", "b");
    assertThat(keys).hasSize(4).doesNotHaveDuplicates();
    assertThatThrownBy(
            () -> get(node.operations.fork(sessions.get("parent").id(), 1, "child", "ops")))
        .isInstanceOf(SessionException.Refused.class);
  }
}
