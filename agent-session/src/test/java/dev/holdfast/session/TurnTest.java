package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.archive.Parity;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Requests, state and limits. */
class TurnTest extends OnSharedNode {
  record Order(String id, long cents, List<String> items) {}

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
    eventually(() ->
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
    eventually(() ->
        node.read(archive -> archive.snapshots(session.id())).stream()
                .filter(info -> info.parent() == null)
                .count()
            == 2);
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
    TestNode.watch(session, progress -> seen.add(progress.kind() + " " + progress.text()));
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
    SessionStore.of(node.store())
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
