package dev.holdfast.faults.cluster.checker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.faults.cluster.checker.Violation.Property;
import dev.holdfast.faults.cluster.history.History;
import dev.holdfast.faults.cluster.history.Observation;
import dev.holdfast.faults.cluster.history.Observation.Asked;
import dev.holdfast.faults.cluster.history.Observation.Damaged;
import dev.holdfast.faults.cluster.history.Observation.Delivered;
import dev.holdfast.faults.cluster.history.Observation.Injected;
import dev.holdfast.faults.cluster.history.Observation.LookedUp;
import dev.holdfast.faults.cluster.history.Observation.Noted;
import dev.holdfast.faults.cluster.history.Observation.Receipted;
import dev.holdfast.faults.cluster.history.Observation.Resolved;
import dev.holdfast.faults.cluster.history.Observation.Sampled;
import dev.holdfast.faults.cluster.history.Observation.Seen;
import dev.holdfast.faults.cluster.history.Observation.StoredRow;
import dev.holdfast.faults.cluster.history.Observation.StoredSession;
import dev.holdfast.faults.cluster.history.Observation.StoredTurn;
import dev.holdfast.faults.cluster.history.Redelivery;
import dev.holdfast.faults.cluster.timeline.TimelinePage;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each bad history is the good one with a few lines changed. */
class CheckerTest {
  private static final Asked A = new Asked(10, 20, 0, "s", "a", 1, null);
  private static final Delivered A_SENT =
      new Delivered(15, 0, "s", "a", Redelivery.PARK, "key-a", 1);
  private static final StoredTurn A_STORED = new StoredTurn(1, "a", "key-a", 1, 1L, true);
  private static final Asked B = new Asked(60, 90, 1, "s", "b", 2, null);
  private static final Delivered B_SENT =
      new Delivered(65, 1, "s", "b", Redelivery.ASK_PROVIDER, "key-b", 2);
  private static final StoredTurn B_STORED = new StoredTurn(2, "b", "key-b", 1, 2L, true);
  private static final Injected FAULT = new Injected(35, 50, "KILL", "node 2");
  private static final Sampled REPAIRING = new Sampled(40, 41, "s", false, 0, true);
  private static final Sampled REPAIRED = new Sampled(55, 56, "s", true, 1, false);
  private static final Seen LAST_READ = read(100, "a", "b");
  private static final StoredSession STORED = stored(A_STORED, B_STORED);
  private static final StoredRow ROW = new StoredRow("s", 2, "original", 700);
  private static final Receipted RECEIPT = new Receipted("s", 2, 2, true, "event 2: gap", 700);
  private static final List<Observation> GOOD =
      List.of(
          A_SENT,
          A,
          new Damaged(30, "s", 2, "REMOVE", "original"),
          REPAIRING,
          FAULT,
          REPAIRED,
          B_SENT,
          B,
          LAST_READ,
          STORED,
          ROW,
          RECEIPT);

  private static final Delivered A_AGAIN =
      new Delivered(18, 1, "s", "a", Redelivery.PARK, "key-a", 3);
  private static final Delivered B_AGAIN =
      new Delivered(80, 0, "s", "b", Redelivery.ASK_PROVIDER, "key-b", 4);
  private static final StoredSession TWO_INTENTS_EACH =
      stored(
          new StoredTurn(1, "a", "key-a", 2, 1L, true),
          new StoredTurn(2, "b", "key-b", 2, 2L, true));

  static Stream<Arguments> badHistories() {
    return Stream.of(
        bad("a stale read", Property.VISIBLE, adding(read(25))),
        bad(
            "an acknowledged turn that is not stored",
            Property.VISIBLE,
            without(List.of(STORED, B_SENT, LAST_READ), stored(A_STORED), read(57, "a"))),
        bad(
            "half a turn",
            Property.NOT_TORN,
            adding(new Seen(70, 72, 0, "s", List.of("a", "b"), List.of("a"), null))),
        bad(
            "a read that goes back",
            Property.NOT_BACKWARD,
            adding(read(70, "a", "b"), read(75, "a"))),
        bad(
            "two turns with one number",
            Property.ONE_ORDER,
            without(List.of(B), new Asked(60, 90, 1, "s", "b", 1, null))),
        bad("a read in another order", Property.ONE_ORDER, adding(read(110, "b", "a"))),
        bad("a read of the future", Property.ONE_ORDER, without(List.of(), read(57, "a", "b"))),
        bad(
            "a turn before one that had ended",
            Property.ONE_ORDER,
            without(
                List.of(A, B),
                new Asked(25, 28, 0, "s", "a", 1, null),
                new Asked(10, 20, 0, "s", "b", 2, null))),
        bad(
            "a turn left unfinished",
            Property.FINISHED,
            without(List.of(STORED), new StoredSession("s", "running", STORED.turns()))),
        bad(
            "an effect with two keys",
            Property.ONE_KEY,
            without(
                List.of(STORED),
                TWO_INTENTS_EACH,
                new Delivered(18, 1, "s", "a", Redelivery.SEND_AGAIN, "other", 3))),
        bad(
            "two effects with one key",
            Property.ONE_KEY,
            without(
                List.of(STORED, B_SENT),
                stored(A_STORED, new StoredTurn(2, "b", "key-a", 1, 2L, true)),
                new Delivered(65, 1, "s", "b", Redelivery.PARK, "key-a", 2))),
        bad(
            "a parked effect sent again unasked",
            Property.BY_POLICY,
            without(List.of(STORED), TWO_INTENTS_EACH, A_AGAIN, new Resolved(19, "key-a"))),
        bad(
            "an effect sent again though the provider had it",
            Property.BY_POLICY,
            without(List.of(STORED), TWO_INTENTS_EACH, new LookedUp(70, "key-b", true), B_AGAIN)),
        bad(
            "a repeat with no intent",
            Property.BY_POLICY,
            adding(new Delivered(18, 1, "s", "a", Redelivery.SEND_AGAIN, "key-a", 3))),
        bad(
            "an effect of no turn",
            Property.BY_POLICY,
            adding(new Delivered(18, 1, "s", "c", Redelivery.SEND_AGAIN, "key-c", 3))),
        bad("an effect done and never delivered", Property.DELIVERED, without(List.of(B_SENT))),
        bad(
            "a result that the receiver never gave",
            Property.DELIVERED,
            without(
                List.of(STORED), stored(A_STORED, new StoredTurn(2, "b", "key-b", 1, 9L, true)))),
        bad(
            "a row restored before its receipt",
            Property.ATOMIC_REPAIR,
            without(List.of(REPAIRED), new Sampled(52, 53, "s", true, 0, true), REPAIRED)),
        bad(
            "a quarantine lifted before the repair",
            Property.ATOMIC_REPAIR,
            without(List.of(REPAIRED), new Sampled(52, 53, "s", false, 0, false), REPAIRED)),
        bad(
            "a row and a receipt from two commits",
            Property.ATOMIC_REPAIR,
            without(List.of(ROW), new StoredRow("s", 2, "original", 699))),
        bad(
            "a second receipt",
            Property.REPAIRED_ONCE,
            adding(new Receipted("s", 2, 2, true, "event 2: gap", 701))),
        bad("no receipt", Property.REPAIRED_ONCE, without(List.of(RECEIPT))),
        bad(
            "other bytes than the original",
            Property.REPAIRED_ONCE,
            without(List.of(ROW), new StoredRow("s", 2, "other", 700))),
        bad(
            "a receipt for a sound record",
            Property.REPAIRED_ONCE,
            adding(new Receipted("s", 5, 5, true, "event 5: flip", 701))));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("badHistories")
  void aBadHistoryBreaksItsPropertyAndNoOther(String name, Property property, History history) {
    Judgement judgement = Checker.check(history);

    assertThat(judgement.validity()).as(name).isEqualTo(Judgement.Validity.INVALID);
    assertThat(judgement.broken()).as("%s", judgement).containsExactly(property);
  }

  @Test
  void everyPropertyHasABadHistory() {
    assertThat(badHistories().map(bad -> bad.get()[1])).contains((Object[]) Property.values());
  }

  @Test
  void whatConcurrencyAndThePoliciesAllowIsValid() {
    History history =
        without(
            List.of(STORED),
            TWO_INTENTS_EACH,
            new Resolved(17, "key-a"),
            A_AGAIN,
            new LookedUp(64, "key-b", false),
            B_AGAIN,
            read(70, "a"),
            read(75, "a", "b"),
            new Asked(95, 96, 0, "s", "c", 0, "Unanswered"),
            new Seen(97, 98, 0, "s", List.of(), List.of(), "Quarantined"));

    assertThat(List.of(Checker.check(new History(GOOD)), Checker.check(history)))
        .containsOnly(new Judgement(List.of(), List.of()));
  }

  @Test
  void aHistoryThatCouldNotHaveShownAViolationIsUnknown() {
    assertUnknown(new History(List.of()), "no turn was acknowledged");
    assertUnknown(
        without(List.of(A), new Asked(10, 20, 0, "s", "a", 0, "Unanswered")),
        "no turn was acknowledged");
    assertUnknown(without(List.of(FAULT)), "no fault overlapped");
    assertUnknown(
        without(List.of(FAULT), new Injected(52, 58, "KILL", "node 2")), "no fault overlapped");
    assertUnknown(without(List.of(LAST_READ)), "no read was answered");
    assertUnknown(without(List.of(STORED)), "session s was not read");
  }

  @Test
  void theTimelineShowsFaultsRepairsAndCallsAndKeepsTextAsText() {
    History history = adding(new Noted(5, 0, "<script>"));

    assertThat(TimelinePage.render("<b>", history, Checker.check(history)))
        .contains(
            "class='fault'", "class='repair'", "class='turn'", "class='read'", "&lt;script&gt;")
        .doesNotContain("<script>", "<b>");
  }

  private static void assertUnknown(History history, String why) {
    assertThat(Checker.check(history).validity()).isEqualTo(Judgement.Validity.UNKNOWN);
    assertThat(Checker.check(history).toString()).contains(why);
  }

  private static Arguments bad(String name, Property property, History history) {
    return Arguments.of(name, property, history);
  }

  private static History adding(Observation... added) {
    return without(List.of(), added);
  }

  private static History without(List<Observation> removed, Observation... added) {
    return new History(
        Stream.concat(GOOD.stream().filter(line -> !removed.contains(line)), Stream.of(added))
            .toList());
  }

  private static Seen read(long at, String... turns) {
    return new Seen(at, at + 2, 0, "s", List.of(turns), List.of(turns), null);
  }

  private static StoredSession stored(StoredTurn... turns) {
    return new StoredSession("s", "idle", List.of(turns));
  }
}
