package dev.holdfast.faults.kit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.session.Agent;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.InDoubt;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The crash test itself: agents that it must pass, and agents that it must fail. */
class CrashEverywhereTest {
  @RegisterExtension final HoldfastKit kit = new HoldfastKit();

  private List<String> crash(Function<ScriptedTool<String, String>, Agent<String, String>> agent)
      throws Exception {
    return kit.crashEverywhere(
        scenario -> {
          ScriptedTool<String, String> pay = scenario.tool("pay", input -> "paid " + input);
          scenario.deploy("shop", String.class, String.class, () -> agent.apply(pay)).send("A-17");
        });
  }

  @Test
  void itVisitsEachBoundaryAndRecordedIdsAndTimesAreNoDifference() throws Exception {
    assertThat(
            crash(
                pay ->
                    (turn, order) ->
                        turn.effect("pay", order + turn.newId(), String.class, pay)
                            + turn.now()
                            + turn.random().nextInt()))
        .startsWith("before effect pay is sent", "after effect pay is sent", "before commit 1")
        .endsWith("after commit 7")
        .doesNotHaveDuplicates()
        .hasSize(16);
  }

  @Test
  void aToolCalledOutsideAnEffectFails() {
    assertThatThrownBy(() -> crash(pay -> (turn, order) -> pay.run(order, "key")))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(
            """
        what tool pay performed
            first run: ["A-17"]
            this run:  ["A-17", "A-17"]
        """)
        .hasMessageStartingWith("With a crash ");
  }

  @Test
  void readingTheWallClockFails() {
    assertThatThrownBy(
            () ->
                crash(
                    pay ->
                        (turn, order) ->
                            turn.effect("pay", order + " at " + Instant.now(), String.class, pay)))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("first run: [pay \"A-17 at 2")
        .hasMessageContaining("take the time");
  }

  @Test
  void sendingAgainToAReceiverThatIgnoresKeysFails() {
    Call<String> call = Call.of("pay", String.class).whenInDoubt(InDoubt.sendAgain());
    assertThatThrownBy(() -> crash(pay -> (turn, order) -> turn.effect(call, order, pay)))
        .hasMessageStartingWith("With a crash after effect pay is sent")
        .hasMessageContaining("[\"A-17\", \"A-17\"]");
  }

  @Test
  void keepingStateInAFieldFails() {
    assertThatThrownBy(
            () ->
                kit.crashEverywhere(
                    scenario ->
                        scenario
                            .deploy(
                                "counter",
                                String.class,
                                Integer.class,
                                () -> {
                                  Set<String> seen = new HashSet<>();
                                  return (turn, request) -> {
                                    seen.add(request);
                                    return seen.size();
                                  };
                                })
                            .send("a")
                            .send("b")))
        .hasMessageContaining("replies of counter/test")
        .hasMessageContaining("this run:  [1, 1]");
  }

  @Test
  void aScriptThatDoesNothingFails() {
    assertThatThrownBy(() -> kit.crashEverywhere(scenario -> {}))
        .hasMessageContaining("nowhere to crash");
  }

  @Test
  void aSagaIsUndoneInReverseAndOnceWhereverItCrashes() throws Exception {
    List<String> boundaries =
        kit.crashEverywhere(
            scenario -> {
              ScriptedTool<String, String> agency =
                  scenario.tool(
                      "agency",
                      action -> {
                        if (action.equals("book car")) {
                          throw new IllegalStateException("No cars");
                        }
                        return "done";
                      });
              Call<String> undo =
                  Call.of("undo", String.class).whenInDoubt(InDoubt.askProvider(agency::lookup));
              TestSession<String, String> session =
                  scenario
                      .deploy(
                          "trips",
                          String.class,
                          String.class,
                          () ->
                              (turn, request) -> {
                                for (String part : List.of("flight", "hotel", "car")) {
                                  turn.effect("book", "book " + part, String.class, agency);
                                  turn.onFailure(undo, "undo " + part, agency);
                                }
                                return "booked";
                              })
                      .send("go");
              assertThatThrownBy(session::reply).hasMessageContaining("No cars");
              assertThat(agency.performed())
                  .containsExactly("book flight", "book hotel", "undo hotel", "undo flight");
            });
    assertThat(boundaries).filteredOn("after effect undo is sent"::equals).hasSize(2);
  }

  @Test
  void signalsAndTimersGoOnUnattendedWhereverItCrashes() throws Exception {
    kit.crashEverywhere(
        scenario -> {
          TestSession<String, String> session =
              scenario
                  .deploy(
                      "waits",
                      String.class,
                      String.class,
                      () ->
                          (turn, request) -> {
                            String word = turn.awaitSignal("word", String.class);
                            turn.sleep(Duration.ofHours(1));
                            return word;
                          })
                  .send("go")
                  .signal("word", "hello");
          scenario.advance(Duration.ofHours(1));
          assertThat(session.reply()).isEqualTo("hello");
        });
  }

  @Test
  void parallelEffectsAndACancelSurviveEveryCrash() throws Exception {
    kit.crashEverywhere(
        scenario -> {
          ScriptedTool<String, String> mail = scenario.tool("mail", letter -> "sent");
          TestSession<String, String> session =
              scenario
                  .deploy(
                      "post",
                      String.class,
                      String.class,
                      () ->
                          (turn, request) -> {
                            List<Calls.Branch<String>> letters =
                                List.of(
                                    calls ->
                                        calls.effect("mail", "to visitor-1", String.class, mail),
                                    calls ->
                                        calls.effect("mail", "to visitor-2", String.class, mail));
                            turn.parallel(letters);
                            return turn.awaitSignal("answer", String.class);
                          })
                  .send("go")
                  .cancel();
          assertThatThrownBy(session::reply).hasMessageContaining("cancelled");
          assertThat(mail.performed()).containsExactlyInAnyOrder("to visitor-1", "to visitor-2");
        });
  }
}
