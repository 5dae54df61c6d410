package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.concurrent.Waiting;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Watchers that come late, or come back. */
class ProgressTest extends OnSharedNode {
  private static List<Progress> watch(Session<?, ?> session, String after) {
    List<Progress> seen = new CopyOnWriteArrayList<>();
    TestNode.watch(session.progressAfter(after), seen::add);
    return seen;
  }

  private static List<String> lines(List<Progress> seen, Progress.Kind last) {
    eventually(() -> seen.stream().anyMatch(progress -> progress.kind() == last));
    return seen.stream()
        .map(progress -> (progress.kind() + " " + progress.call() + " " + progress.text()).strip())
        .toList();
  }

  @Test
  void aWatcherGetsWhatItMissedEvenAfterTheSessionLeftMemoryAndARetryDiscards() {
    AtomicInteger attempts = new AtomicInteger();
    Session<String, String> session =
        node.session(
            "streaming",
            (turn, request) -> {
              turn.progress("thinking");
              turn.step(
                  Call.of("model", String.class).withRetries(2, Duration.ofMillis(100)),
                  "",
                  none -> {
                    turn.progress("token " + attempts.incrementAndGet());
                    if (attempts.get() == 1) {
                      throw new IOException("cut");
                    }
                    return "";
                  });
              return turn.awaitApproval("go", "").operator();
            });
    get(session.submit("1", ""));
    node.awaitStatus(session.id(), SessionStatus.AWAITING_APPROVAL);
    // Its actor has a timeout of 50 ms. If it is still there, this tests less, and still holds.
    Waiting.pause(Duration.ofMillis(200));
    List<Progress> whole = watch(session, "");
    node.approve(session.id());
    List<String> lines = lines(whole, Progress.Kind.TURN_ENDED);
    assertThat(lines.stream().filter(line -> !line.equals("SUSPENDED")))
        .containsExactly(
            "TURN_STARTED",
            "TEXT  thinking",
            "CALL_STARTED 1 model",
            "TEXT 1 token 1",
            "DISCARD 1 model",
            "CALL_FINISHED 1 model",
            "CALL_STARTED 1 model",
            "TEXT 1 token 2",
            "CALL_FINISHED 1 model",
            "TURN_ENDED");
    assertThat(lines(watch(session, whole.get(3).id()), Progress.Kind.TURN_ENDED))
        .isEqualTo(lines.subList(4, lines.size()));
    assertThat(lines(watch(session, "of-another-node"), Progress.Kind.TURN_ENDED))
        .startsWith("DISCARD", "TURN_STARTED");
  }

  @Test
  void aTurnWithMoreThanIsKeptBeginsWithADiscard() {
    Session<String, String> session =
        node.session(
            "talkative",
            (turn, request) -> {
              IntStream.range(0, 50_010).forEach(number -> turn.progress("" + number));
              return turn.awaitApproval("go", "").operator();
            });
    get(session.submit("1", ""));
    node.awaitStatus(session.id(), SessionStatus.AWAITING_APPROVAL);
    // The status is stored a moment before its progress is.
    assertThat(lines(watch(session, ""), Progress.Kind.SUSPENDED)).endsWith("SUSPENDED");
    assertThat(lines(watch(session, ""), Progress.Kind.SUSPENDED))
        .hasSize(50_001)
        .startsWith("DISCARD", "TEXT  11");
  }
}
