package dev.holdfast.session.internal.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.session.Divergence;
import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Filing;
import dev.holdfast.session.internal.fold.Fold;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.turn.Ending;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Request;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The session's transitions, row by row. */
class SessionMachineTest {
  private static final long SELF = 1;
  private static final long OTHER = 2;
  private static final Command.Ask ASK = new Command.Ask("r", Json.ofNull(), false, null, null);
  private static final Divergence DIVERGENCE = new Divergence("a/s", 1, "1", "", "", "");
  private static final Entry WAIT =
      new Entry.Called("1", Entry.Kind.SIGNAL, "go", Json.ofNull(), null, null, null, null);

  private static final Entry QUEUED = new Entry.Queued("q", Json.ofNull(), 0, null, null);
  private static final Entry CHILD =
      new Entry.Called(
          "1", Entry.Kind.CHILD, "a/child", Json.ofNull(), Json.ofText("key"), 0L, null, null);

  private static SessionState state(String name) {
    List<Entry> record =
        switch (name) {
          case "idle", "asked" -> List.of(new Entry.Noted("n", "ops", "looked"));
          case "own" -> List.of(started(SELF));
          case "foreign" -> List.of(started(OTHER));
          case "free" -> List.of(started(SELF), Releases.CLEAN);
          case "diverged" -> List.of(started(SELF), Releases.diverged(0));
          case "waiting" ->
              List.of(started(SELF), WAIT, new Entry.Suspended(List.of("1"), false, List.of()));
          case "queued" -> List.of(QUEUED);
          case "parent" ->
              List.of(started(SELF), CHILD, new Entry.Suspended(List.of("1"), false, List.of()));
          case "held" ->
              List.of(
                  started(SELF),
                  new Entry.Suspended(
                      List.of(), false, List.of(new Entry.Held("1", "pay", "bank"))));
          default -> throw new IllegalArgumentException(name);
        };
    return Fold.apply(SessionState.EMPTY, record);
  }

  private static Entry started(long owner) {
    return new Entry.TurnStarted(1, "r", Json.ofNull(), 0, owner, null, null);
  }

  private static Input input(String name, SessionState state) {
    return switch (name) {
      case "tick", "submit", "place" -> Input.TICK;
      case "borrowed" -> new Input.Borrowed();
      case "report" -> confirmed(new Command.Report("1", "key", Result.of(Json.ofNull())), 1);
      case "withdraw" -> confirmed(new Command.Withdraw("q", "ops", false), 1);
      case "loaded" -> new Input.Loaded(0);
      case "loaded-loss" -> new Input.Loaded(3);
      case "leave" -> new Input.Leave();
      case "trouble" -> new Input.Trouble(new IllegalStateException());
      case "read" -> confirmed(new Command.Read(), 1);
      case "read-stale" -> confirmed(new Command.Read(), 2);
      case "wake" -> confirmed(new Command.Wake(1), 1);
      case "signal" -> confirmed(new Command.Signal("s", "go", Json.ofNull()), 1);
      case "cancel" -> confirmed(new Command.Cancel("c", null, "ops", ""), 1);
      case "release" -> confirmed(new Command.Release(OTHER), 1);
      case "owner-alive" -> new Input.OwnerChecked(OTHER, false, 1);
      case "owner-dead" -> new Input.OwnerChecked(OTHER, true, 1);
      case "owner-dead-moved" -> new Input.OwnerChecked(OTHER, true, 2);
      case "suspends" ->
          new Input.RunEnded(
              state,
              List.of(WAIT),
              new Ending.Reached(new Entry.Suspended(List.of("1"), false, List.of())));
      case "errs" ->
          new Input.RunEnded(state, List.of(), new Ending.Errored(new Failure("Error", "")));
      case "diverges" -> new Input.RunEnded(state, List.of(), new Ending.Diverged(DIVERGENCE));
      case "stops" -> new Input.RunEnded(state, List.of(), new Ending.Stopped());
      default -> throw new IllegalArgumentException(name);
    };
  }

  private static Input confirmed(Command command, long head) {
    return new Input.Confirmed(new Request(new Request.Caller(null, 1), command), head);
  }

  private static String describe(Order order) {
    return order instanceof Order.Persist persist
        ? Stream.<Object>concat(persist.entries().stream(), persist.whenDurable().stream())
            .map(part -> part.getClass().getSimpleName())
            .collect(Collectors.joining("+"))
        : order.getClass().getSimpleName();
  }

  @ParameterizedTest
  @CsvSource({
    "LOADING, asked, tick, LOADING, ''",
    "LOADING, asked, loaded, RUNNING, StartRun Rest",
    "LOADING, asked, loaded-loss, RESTING, Lost",
    "LOADING, idle, signal, LOADING, Defer",
    "LOADING, own, leave, STOPPED, Stop",
    "RESTING, idle, tick, RESTING, Rest",
    "RESTING, idle, read, RESTING, Read",
    "RESTING, idle, read-stale, STOPPED, Stop",
    "RESTING, idle, leave, STOPPED, Stop",
    "RESTING, waiting, tick, RESTING, Rest",
    "RESTING, waiting, signal, RESTING, Signalled+Completed+Claimed+Reply",
    "RESTING, waiting, submit, RESTING, Queued",
    "RESTING, queued, tick, RUNNING, StartRun Rest",
    "RESTING, queued, withdraw, RESTING, Withdrawn+Reply",
    "RESTING, parent, report, RESTING, Completed+Claimed+Reply",
    "RESTING, waiting, report, RESTING, Reply",
    "RESTING, held, tick, RESTING, Rest",
    "RESTING, held, place, RESTING, Claimed",
    "RUNNING, own, borrowed, RUNNING, Queued",
    "RESTING, free, tick, RESTING, Claimed",
    "RESTING, own, tick, RUNNING, StartRun Rest",
    "RESTING, own, leave, LEAVING, Released",
    "RESTING, foreign, tick, CHECKING_OWNER, CheckOwner",
    "RESTING, foreign, release, RESTING, Released+Reply",
    "RESTING, diverged, tick, RUNNING, StartRun Rest",
    "DIVERGED, diverged, tick, DIVERGED, Rest",
    "DIVERGED, diverged, wake, RESTING, Reply Continue",
    "CHECKING_OWNER, foreign, tick, CHECKING_OWNER, ''",
    "CHECKING_OWNER, foreign, owner-alive, RESTING, Rest",
    "CHECKING_OWNER, foreign, owner-dead, RESTING, Released",
    "CHECKING_OWNER, foreign, owner-dead-moved, STOPPED, Stop",
    "RUNNING, own, cancel, RUNNING, Cancelled+CancelRun+Reply",
    "RUNNING, own, suspends, RESTING, Called+Suspended",
    "RUNNING, own, errs, RESTING, Released",
    "RUNNING, own, diverges, DIVERGED, Released+ReportDivergence+RefuseAsks",
    "RUNNING, diverged, diverges, DIVERGED, MarkDiverged",
    "RUNNING, own, leave, DRAINING, StopRun",
    "RUNNING, own, trouble, STOPPED, Stop",
    "DRAINING, own, tick, DRAINING, ''",
    "DRAINING, own, stops, LEAVING, Released",
    "DRAINING, own, suspends, LEAVING, Called+Suspended",
    "LEAVING, free, tick, STOPPED, Stop",
    "LEAVING, asked, tick, STOPPED, Stop",
    "STOPPED, asked, tick, STOPPED, ''"
  })
  void anInputLeadsToAPhaseAndOrders(
      SessionMachine.Phase from,
      String stateName,
      String input,
      SessionMachine.Phase to,
      String orders) {
    SessionState state = state(stateName);
    SessionMachine.Facts facts =
        new SessionMachine.Facts(
            new SessionId("a", "s"),
            SELF,
            1,
            true,
            Optional.of(ASK).filter(ask -> stateName.equals("asked")),
            any -> input.equals("submit") || input.equals("borrowed") ? List.of(QUEUED) : List.of(),
            position -> !input.equals("place"));
    SessionMachine.Step step =
        new SessionMachine(from, state, List.of(), Filing.FROM_CHUNKS)
            .next(input(input, state), facts);
    assertThat(step.next().phase()).isEqualTo(to);
    assertThat(
            step.orders().stream()
                .map(SessionMachineTest::describe)
                .collect(Collectors.joining(" ")))
        .isEqualTo(orders);
  }
}
