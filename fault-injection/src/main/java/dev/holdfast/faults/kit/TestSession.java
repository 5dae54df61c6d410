package dev.holdfast.faults.kit;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.session.Approval;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.Schedule;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.StateView;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.archive.SessionSummary;
import dev.holdfast.session.archive.WaitingFor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;

/**
 * A session, driven as its clients and operators would. Each action returns once the turn has ended
 * or waits.
 */
public final class TestSession<I, O> {
  static final String OPERATOR = "test";

  private final Scenario scenario;
  private final SessionId id;
  private final List<I> requests = new ArrayList<>();
  private int signals;

  TestSession(Scenario scenario, SessionId id) {
    this.scenario = scenario;
    this.id = id;
  }

  public SessionId id() {
    return id;
  }

  /** Another session of the same agent. */
  public TestSession<I, O> named(String name) {
    return scenario.session(new SessionId(id.agent(), name));
  }

  /** This agent's sessions, for other agents to ask. That use outlasts crashes. */
  public Sessions<I, O> sessions() {
    return name -> scenario.handle(new SessionId(id.agent(), name));
  }

  /** The ordinary handle, good until the next crash. */
  public Session<I, O> handle() {
    return scenario.handle(id);
  }

  /** Submits a request, which queues if a turn is unfinished. Request ids count from 1. */
  public TestSession<I, O> send(I request) {
    requests.add(request);
    return act(() -> handle().submit(Integer.toString(requests.size()), request));
  }

  /**
   * The reply to the last request.
   *
   * @throws SessionException.TurnFailed if its turn failed
   */
  public O reply() {
    return reply(requests.size());
  }

  /** The same, for the request with this number. */
  public O reply(int number) {
    if (number < 1 || number > requests.size() || !hasOutcome(number)) {
      throw new AssertionError("There is no reply: " + situation());
    }
    return scenario.call(() -> handle().ask(Integer.toString(number), requests.get(number - 1)));
  }

  /** Takes the request with this number out of the queue. */
  public TestSession<I, O> withdraw(int number) {
    return act(() -> handle().withdraw(Integer.toString(number)));
  }

  /**
   * Sets a schedule that sends this session {@code request}. {@link Scenario#advance} makes it
   * fire.
   */
  public TestSession<I, O> schedule(String name, Schedule schedule, I request) {
    return act(() ->
        scenario
            .holdfast()
            .schedules()
            .put(name, schedule, handle(), request)
            .thenAccept(status -> {}));
  }

  public WaitingFor waitingFor() {
    return scenario.archive().waitingFor(id);
  }

  /** Allows the oldest call that awaits approval. */
  public TestSession<I, O> approve() {
    return answer(true);
  }

  public TestSession<I, O> deny() {
    return answer(false);
  }

  public TestSession<I, O> signal(String name, Object value) {
    String signalId = "signal-" + ++signals;
    return act(() -> handle().signal(signalId, name, value));
  }

  public TestSession<I, O> cancel() {
    return once(() -> scenario.node().operations().cancel(id, OPERATOR, ""));
  }

  /** Resumes the last turn, which failed or is stuck. */
  public TestSession<I, O> resume() {
    long turn = scenario.archive().stateAt(id, Long.MAX_VALUE).turns() + (isInTurn() ? 1 : 0);
    return once(() -> scenario.node().operations().resume(id, turn, OPERATOR));
  }

  /** Says what became of the oldest effect in doubt. */
  public TestSession<I, O> resolve(Resolution resolution) {
    PendingCall call = oldest("effect in doubt", pending -> pending.doubt() != null);
    return once(() -> scenario.node().operations().resolve(id, call.id(), resolution, OPERATOR));
  }

  public SessionStatus status() {
    return scenario.archive().find(id).map(SessionSummary::status).orElse(SessionStatus.IDLE);
  }

  public List<PendingCall> pending() {
    return scenario.pending(id);
  }

  /** As the live session has it. */
  public StateView state() {
    return scenario.call(() -> handle().state());
  }

  /**
   * Flips one bit of the live session's memory. It may be called from inside a step or a tool.
   *
   * @return where, or empty if the session is not in memory or holds nothing of that kind
   */
  public Optional<Flip> flip(Memory memory, RandomGenerator random) {
    return LiveMemory.flip(scenario.node().embedded.system(), id, memory, random);
  }

  void describe(Map<String, List<String>> outcome, Function<Object, String> json) {
    SessionStatus status = status();
    outcome.put("status of " + id, List.of(situation()));
    if (scenario.archive().find(id).isEmpty()
        || status == SessionStatus.ERASED
        || status == SessionStatus.QUARANTINED) {
      return;
    }
    List<String> replies = new ArrayList<>();
    for (int number = 1; number <= requests.size(); number++) {
      try {
        replies.add(hasOutcome(number) ? json.apply(reply(number)) : "none yet");
      } catch (SessionException.TurnFailed e) {
        replies.add(e.getMessage());
      }
    }
    outcome.put("replies of " + id, replies);
    JsonNode state = scenario.archive().stateAt(id, Long.MAX_VALUE).toJson();
    List<String> lines = new ArrayList<>();
    state
        .path("values")
        .properties()
        .forEach(value -> lines.add(value.getKey() + " = " + value.getValue()));
    state
        .path("lists")
        .properties()
        .forEach(list ->
            list.getValue().forEach(element -> lines.add(list.getKey() + " += " + element)));
    outcome.put("state of " + id, lines);
  }

  private boolean isInTurn() {
    return !Set.of(SessionStatus.IDLE, SessionStatus.ERASED, SessionStatus.QUARANTINED)
        .contains(status());
  }

  private String situation() {
    String status =
        "session "
            + id
            + " is "
            + status().label()
            + scenario
                .archive()
                .find(id)
                .map(SessionSummary::stuckOn)
                .map(cause -> " on " + cause)
                .orElse("");
    return status() == SessionStatus.DIVERGED
        ? status
            + scenario
                .call(() -> scenario.node().operations().divergence(id))
                .map(at ->
                    ". "
                        + at
                        + (at.recorded().isEmpty()
                            ? ""
                            : " (recorded " + at.recorded() + ", now " + at.actual() + ")"))
                .orElse("")
        : status
            + pending().stream()
                .map(call -> ", at " + call.name())
                .sorted()
                .collect(Collectors.joining());
  }

  private boolean hasOutcome(int number) {
    try {
      return scenario.archive().hasOutcome(id, Integer.toString(number));
    } catch (SessionException.Quarantined e) {
      // Only the node can say more, and asking it is what starts the repair.
      return true;
    }
  }

  private TestSession<I, O> answer(boolean approved) {
    PendingCall call =
        oldest("approval to answer", pending -> pending.kind() == PendingCall.Kind.APPROVAL);
    return once(() ->
        scenario.node().operations().answer(id, call.id(), new Approval(approved, OPERATOR, "")));
  }

  private PendingCall oldest(String what, Predicate<PendingCall> fits) {
    return pending().stream()
        .filter(fits)
        .findFirst()
        .orElseThrow(() -> new AssertionError("There is no " + what + ": " + situation()));
  }

  /** For an action that is refused the second time, when a crash has swallowed the first answer. */
  private TestSession<I, O> once(Supplier<CompletionStage<Void>> action) {
    AtomicBoolean tried = new AtomicBoolean();
    return act(() -> {
      boolean again = tried.getAndSet(true);
      return action
          .get()
          .exceptionallyCompose(failure ->
              again && failure.getCause() instanceof SessionException.Refused
                  ? completedFuture(null)
                  : failedFuture(failure));
    });
  }

  private TestSession<I, O> act(Supplier<CompletionStage<Void>> action) {
    try {
      scenario.call(action);
    } catch (SessionException.Parked | SessionException.Diverged | SessionException.Stuck halted) {
      // Asking again after a crash can find the turn here already. Its status says so.
    }
    scenario.settle();
    return this;
  }
}
