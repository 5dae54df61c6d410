package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.holdfast.session.archive.PendingCall;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Effects: their keys, and what happens when one is in doubt. */
class EffectTest extends OnSharedNode {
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
          assertThat(call.key()).isEqualTo(keys.getLast());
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
  void aResolutionOfTheWrongTypeGoesBackToTheOperator() {
    Session<String, String> session =
        node.session(
            "misfit",
            (turn, request) ->
                ""
                    + turn.<String, Integer>effect(
                        "pay",
                        "",
                        Integer.class,
                        (input, key) -> {
                          throw new OutcomeUnknownException("connection reset", null);
                        }));
    assertThatThrownBy(() -> get(session.ask("r1", "")))
        .isInstanceOf(SessionException.Parked.class);
    get(node.operations.resolve(session.id(), "1.1", new Resolution.Happened("seven"), "ops"));
    assertThatThrownBy(() -> get(session.ask("r1", "")))
        .isInstanceOf(SessionException.Parked.class)
        .hasMessageContaining("does not fit java.lang.Integer");
    get(node.operations.resolve(session.id(), "1.1", new Resolution.Happened(7), "ops"));
    assertThat(get(session.ask("r1", ""))).isEqualTo("7");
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
}
