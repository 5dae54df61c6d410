package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.archive.SessionSummary;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Turns that get no further. */
class StuckTest {
  private static final SessionId ID = new SessionId("a", "s");

  @TempDir Path folder;
  private final MovableClock clock = new MovableClock();
  private final AtomicInteger runs = new AtomicInteger();
  private volatile boolean mended;

  private String run(Turn turn, String request) {
    turn.state().put("paid", turn.effect("pay", "", String.class, (input, key) -> key));
    turn.state().keep("paid");
    turn.onFailure("refund", "", (input, key) -> runs.addAndGet(100));
    return turn.step(
        "load",
        "",
        String.class,
        input -> {
          runs.incrementAndGet();
          return mended ? "loaded" : "" + new long[Integer.MAX_VALUE - 8].length;
        });
  }

  private TestNode node() {
    return new TestNode(Backend.H2.create(folder), "", HoldfastSetup.defaults().withClock(clock));
  }

  private Duration pause(TestNode node) {
    node.awaitStatus(ID, SessionStatus.STUCK);
    return Duration.between(clock.instant(), node.read(archive -> archive.summary(ID)).wakeAt());
  }

  @Test
  void anErrorMakesItStuckAtTheThirdRunWithGrowingPauses() {
    try (Log log = new Log();
        TestNode node = node()) {
      Session<String, String> session = node.session("a", this::run);
      assertThatThrownBy(() -> get(session.ask("r", "")))
          .isInstanceOf(SessionException.Stuck.class)
          .hasMessageContaining("OutOfMemoryError");
      assertThat(runs).hasValue(3);
      assertThat(
              node.<List<SessionSummary>>read(
                  archive -> archive.sessions(SessionStatus.STUCK, "", null, 9)))
          .singleElement()
          .extracting(summary -> summary.stuckOn().type())
          .isEqualTo("java.lang.OutOfMemoryError");
      assertThat(pause(node)).isBetween(Duration.ofSeconds(50), Duration.ofSeconds(90));
      assertThat(log.warnings(ID)).singleElement().asString().contains("is stuck");

      clock.skip(Duration.ofSeconds(90));
      eventually(() -> runs.get() == 4);
      assertThat(pause(node)).isBetween(Duration.ofSeconds(110), Duration.ofSeconds(180));

      mended = true;
      get(node.operations.resume(ID, 1, "ops"));
      assertThat(get(session.ask("r", ""))).isEqualTo("loaded");
      assertThat(runs).hasValue(5);
    }
  }

  @Test
  void aCancelEndsItWithoutRunningItAndWithWhatItKept() {
    try (TestNode node = node()) {
      Session<String, String> session = node.session("a", this::run);
      get(session.submit("r", ""));
      node.awaitStatus(ID, SessionStatus.STUCK);
      get(node.operations.cancel(ID, 1, "ops", ""));

      assertThatThrownBy(() -> get(session.ask("r", "")))
          .hasMessageContainingAll("no compensation ran", "Nothing undid its effects 1.1 pay");
      assertThat(runs).hasValue(3);
      assertThat(get(session.state()).keys()).containsExactly("paid");
    }
  }

  /** Asks for a turn whose step kills the process with status 7. */
  static final class Killer {
    public static void main(String[] arguments) {
      try (TestNode node = new TestNode(TestDatabase.at(arguments[0]))) {
        Session<String, String> session =
            node.session(
                "a",
                (turn, request) ->
                    turn.step(
                        "kill",
                        "",
                        String.class,
                        input -> {
                          Runtime.getRuntime().halt(7);
                          return "";
                        }));
        assertThatThrownBy(() -> get(session.ask("r", "")))
            .isInstanceOf(SessionException.Stuck.class);
      }
    }
  }

  @Test
  @Tag("long")
  void aTurnThatKillsItsProcessDoesSoThreeTimes() throws Exception {
    TestDatabase database = Backend.H2.create(folder);
    List<Integer> statuses = new ArrayList<>();
    for (int start = 0; start < 4; start++) {
      statuses.add(
          new ProcessBuilder(
                  ChildJvm.command(
                      List.of("-XX:TieredStopAtLevel=1"), Killer.class, database.url()))
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .start()
              .waitFor());
    }
    assertThat(statuses).containsExactly(7, 7, 7, 0);

    try (TestNode node = new TestNode(database)) {
      Session<String, String> session =
          node.session("a", (turn, request) -> "" + runs.incrementAndGet());
      assertThat(node.read(archive -> archive.summary(ID)).stuckOn())
          .hasToString("the death of its process");
      get(node.operations.cancel(ID, "ops", ""));
      assertThatThrownBy(() -> get(session.ask("r", ""))).hasMessageContaining("it was stuck");
      assertThat(runs).hasValue(0);
    }
  }
}
