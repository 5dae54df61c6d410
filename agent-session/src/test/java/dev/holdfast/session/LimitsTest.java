package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.testing.Backend;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Calls that share places. */
class LimitsTest extends OnSharedNode {
  @Test
  void waitingCallsHoldNoSlotAndOneThatIsCancelledLeavesNoIntent(@TempDir Path folder) {
    Semaphore release = new Semaphore(0);
    List<String> sent = new CopyOnWriteArrayList<>();
    Call<Boolean> call = Call.of("send", Boolean.class).withLimit(Limit.atOnce("vendor", 1));
    try (TestNode small =
        new TestNode(Backend.H2.create(folder), "holdfast.sessions.max-running-turns = 2")) {
      Sessions<String, String> sessions =
          small.agent(
              "limited",
              (turn, name) ->
                  turn.effect(
                          call,
                          name,
                          (input, key) -> {
                            sent.add(input);
                            release.acquire();
                            return true;
                          })
                      .toString());
      get(sessions.get("a").submit("1", "a"));
      eventually(release::hasQueuedThreads);
      for (String name : List.of("b", "c", "d")) {
        get(sessions.get(name).submit("1", name));
        small.awaitStatus(sessions.get(name).id(), SessionStatus.WAITING);
      }
      assertThat(get(small.session("free", (turn, request) -> "ran").ask("1", "")))
          .isEqualTo("ran");
      assertThat(get(sessions.get("c").waitingFor()).calls())
          .singleElement()
          .satisfies(held ->
              assertThat(held.kind() + " " + held.input().asText())
                  .isEqualTo("LIMIT vendor at once"));
      eventually(() ->
          get(small.operations.limits())
              .equals(List.of(new Limit.Usage("vendor at once", 1, 1, 3))));
      get(small.operations.cancel(sessions.get("c").id(), "ops", ""));
      small.awaitStatus(sessions.get("c").id(), SessionStatus.IDLE);
      release.release(3);
      get(sessions.get("d").ask("1", "d"));
      assertThat(sent).containsExactly("a", "b", "d");
      assertThat(small.history(sessions.get("c").id()))
          .contains("turn 1 suspended, send waits for limit vendor at once")
          .noneMatch(line -> line.contains("intended"));
      eventually(() -> get(small.operations.limits()).isEmpty());
    }
  }

  @Test
  void aRateHoldsInEverySecondAndCountsRetries() {
    List<Long> begun = new CopyOnWriteArrayList<>();
    Set<Integer> tried = ConcurrentHashMap.newKeySet();
    Call<Integer> call =
        Call.of("model", Integer.class)
            .withRetries(2, Duration.ZERO)
            .withLimit(Limit.perSecond("model", 5));
    Session<String, String> session =
        node.session(
            "rate",
            (turn, request) ->
                turn.parallel(
                        IntStream.range(0, 6)
                            .<Calls.Branch<Integer>>mapToObj(number ->
                                calls ->
                                    calls.step(
                                        call,
                                        number,
                                        input -> {
                                          begun.add(System.nanoTime());
                                          if (tried.add(input)) {
                                            throw new IOException("busy");
                                          }
                                          return input;
                                        }))
                            .toList())
                    .toString());
    assertThat(get(session.ask("1", ""))).isEqualTo("[0, 1, 2, 3, 4, 5]");
    List<Long> times = begun.stream().sorted().toList();
    assertThat(times).hasSize(12);
    // A call notes its time a moment after it began, which a busy machine can stretch.
    assertThat(times.get(10) - times.get(0)).isGreaterThan(TimeUnit.SECONDS.toNanos(1));
  }

  @Test
  void aToolPastItsTimeoutKeepsItsPlaceUntilItEnds() {
    Semaphore release = new Semaphore(0);
    Call<String> call =
        Call.of("slow", String.class)
            .withTimeout(Duration.ofMillis(20))
            .withLimit(Limit.atOnce("slow", 1));
    Sessions<String, String> sessions =
        node.agent(
            "overdue",
            (turn, request) ->
                turn.effect(
                    request.equals("hang") ? call : call.withTimeout(Duration.ofMinutes(1)),
                    request,
                    (input, key) -> {
                      if (input.equals("hang")) {
                        release.acquireUninterruptibly();
                      }
                      return "done";
                    }));
    assertThatThrownBy(() -> get(sessions.get("a").ask("1", "hang")))
        .isInstanceOf(SessionException.Parked.class);
    CompletionStage<String> next = sessions.get("b").ask("1", "");
    node.awaitStatus(sessions.get("b").id(), SessionStatus.WAITING);
    release.release();
    assertThat(get(next)).isEqualTo("done");
  }
}
