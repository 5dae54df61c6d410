package dev.holdfast.faults.kit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.session.Agent;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.Retry;
import dev.holdfast.session.SessionStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The crash test itself: agents that it must pass, and agents that it must fail. */
class CrashEverywhereTest {
  @RegisterExtension final HoldfastKit kit = new HoldfastKit();

  private List<String> crash(Function<ScriptedTool<String, String>, Agent<String, String>> agent)
      throws Exception {
    return kit.crashEverywhere(scenario -> {
      ScriptedTool<String, String> pay = scenario.tool("pay", input -> "paid " + input);
      scenario.deploy("shop", String.class, String.class, () -> agent.apply(pay)).send("A-17");
    });
  }

  @Test
  @Tag("long")
  void itVisitsEachBoundaryAndRecordedIdsAndTimesAreNoDifference() throws Exception {
    assertThat(
            crash(pay ->
                (turn, order) ->
                    turn.effect("pay", order + turn.newId(), String.class, pay)
                        + turn.now()
                        + turn.random().nextInt()))
        .startsWith(
            "before effect pay is sent", "after effect pay is sent", "before the commit of entry 1")
        .endsWith("after the commit of entry 7")
        .doesNotHaveDuplicates()
        .hasSize(16);
  }

  @Test
  void itCrashesResultsThatShareACommitWithTheNextIntent() throws Exception {
    Set<List<String>> records = new HashSet<>();
    kit.crashEverywhere(scenario -> {
      ScriptedTool<Integer, String> pay = scenario.tool("pay", part -> "paid");
      TestSession<String, String> session =
          scenario
              .deploy(
                  "shop",
                  String.class,
                  String.class,
                  () ->
                      (turn, order) ->
                          turn.effect("pay", 1, String.class, pay)
                              + turn.effect("pay", 2, String.class, pay))
              .send("A-17");
      assertThat(pay.performed()).containsExactly(1, 2);
      Map<Long, List<String>> types = new HashMap<>();
      scenario
          .archive()
          .timeline(
              session.id(),
              1,
              Long.MAX_VALUE,
              entry ->
                  types
                      .computeIfAbsent(entry.sequence(), first -> new ArrayList<>())
                      .add(entry.type()));
      records.addAll(types.values());
    });
    assertThat(records).contains(List.of("result", "call"));
  }

  @Test
  @Tag("long")
  void retriesSurviveEveryCrash() throws Exception {
    Call<String> call = Call.of("pay", String.class).withRetries(3, Duration.ofSeconds(5));
    List<String> boundaries =
        kit.crashEverywhere(scenario -> {
          AtomicInteger attempts = new AtomicInteger();
          ScriptedTool<String, String> pay =
              scenario.tool(
                  "pay",
                  order -> {
                    if (attempts.incrementAndGet() < 3) {
                      throw new NotPerformedException("Busy");
                    }
                    return "paid";
                  });
          TestSession<String, String> session =
              scenario.deploy(
                  "shop",
                  String.class,
                  String.class,
                  () -> (turn, order) -> turn.effect(call, order, pay) + turn.now());
          assertThat(session.send("A-17").reply()).startsWith("paid");
          assertThat(pay.performed()).containsExactly("A-17");
          assertThat(pay.deliveries(pay.deliveries().get(0).key())).isEqualTo(3);
        });
    assertThat(boundaries).filteredOn("after effect pay is sent"::equals).hasSize(3);
  }

  @Test
  @Tag("long")
  void aLongBackOffWaitsForTheClockAndAResumeSurvivesEveryCrash() throws Exception {
    Call<String> call =
        Call.of("pay", String.class).withRetries(Retry.upTo(2, Duration.ofHours(1)).withJitter(0));
    kit.crashEverywhere(scenario -> {
      AtomicBoolean mended = new AtomicBoolean();
      ScriptedTool<String, String> pay =
          scenario.tool(
              "pay",
              order -> {
                if (!mended.get()) {
                  throw new NotPerformedException("Down");
                }
                return "paid";
              });
      TestSession<String, String> session =
          scenario
              .deploy(
                  "shop",
                  String.class,
                  String.class,
                  () -> (turn, order) -> turn.effect(call, order, pay))
              .send("A-17");
      assertThat(session.status()).isEqualTo(SessionStatus.WAITING);
      scenario.advance(Duration.ofHours(1));
      assertThatThrownBy(session::reply).hasMessageContaining("Down");
      mended.set(true);
      assertThat(session.resume().reply()).isEqualTo("paid");
    });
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
    assertThatThrownBy(() ->
            crash(pay ->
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
  @Tag("long")
  void keepingStateInAFieldFails() {
    assertThatThrownBy(() ->
            kit.crashEverywhere(scenario ->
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
  @Tag("long")
  void aSagaIsUndoneInReverseAndOnceWhereverItCrashes() throws Exception {
    List<String> boundaries =
        kit.crashEverywhere(scenario -> {
          ScriptedTool<String, String> agency =
              scenario.tool(
                  "agency",
                  action -> {
                    if (action.equals("book car")) {
                      throw new NotPerformedException("No cars");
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
  @Tag("long")
  void signalsAndTimersGoOnUnattendedWhereverItCrashes() throws Exception {
    kit.crashEverywhere(scenario -> {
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
  @Tag("long")
  void parallelEffectsAndACancelSurviveEveryCrash() throws Exception {
    kit.crashEverywhere(scenario -> {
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
                                calls -> calls.effect("mail", "to visitor-1", String.class, mail),
                                calls -> calls.effect("mail", "to visitor-2", String.class, mail));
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
