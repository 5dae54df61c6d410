package dev.holdfast.session.internal.session;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.gate.RegionClass;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.ChunkQueue;
import dev.holdfast.session.internal.fold.Filing;
import dev.holdfast.session.internal.fold.Messages;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.state.Chunks;
import dev.holdfast.session.internal.state.Keys;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Answer.Refusal;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Refusals;
import dev.holdfast.session.internal.wire.Request;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Takes requests as far as the {@link SessionMachine}, and answers those that were served before.
 * Whatever rests on this actor's view of the session, and is not itself an append, waits until the
 * head has been confirmed, so that an owner which has been replaced says nothing.
 */
final class Requests {
  /**
   * What was read for a request after it arrived.
   *
   * @param filed the chunk of its id, if one of the first {@code filings} holds that
   * @param circle the circle of sessions that it would close
   */
  record Checked(
      Request request, long head, long filings, Optional<byte[]> filed, Optional<Failure> circle)
      implements Message {}

  private static final long MAX_QUEUED_BYTES = 64 << 20;

  /** An answer that was worked out off the actor's thread. */
  record Ready(Request.Caller caller, Answer answer) implements Message {}

  private final Host host;
  private final SessionId id;
  private final Callers callers;
  private final Consumer<Message> actor;

  Requests(Host host, SessionId id, Callers callers, Consumer<Message> actor) {
    this.host = host;
    this.id = id;
    this.callers = callers;
    this.actor = actor;
  }

  /** For a request that has just come. Gives what the machine is to hear now. */
  Optional<Input> take(Request request, SessionState state, boolean running) {
    Command command = request.command();
    if (command instanceof Command.Wake wake) {
      if (!running || wake.sequence() > state.sequence()) {
        return Optional.of(new Input.Confirmed(request, wake.sequence()));
      }
      callers.answer(request.caller(), new Answer.Done());
    } else if (command instanceof Command.Ask ask) {
      if (!Filing.mayHold(state, Keys.request(ask.requestId()))
          && !Circles.arePossible(state, ask)) {
        return ask(request, ask, state, running);
      }
      callers.set(request.caller(), Callers.Standing.LOOKING_UP);
      check(request, state);
    } else if (command instanceof Command.Report report
        && Actions.awaitsReport(state, report.position(), report.requestId())) {
      // It leads to an append, which is refused if the head has moved.
      return Optional.of(new Input.Confirmed(request, 0));
    } else if (!(command instanceof Command.Watch)) {
      check(request, state);
    }
    return Optional.empty();
  }

  /** The same, once its {@link Checked} has come. */
  Optional<Input> checked(Checked checked, SessionState state, boolean running) {
    Request request = checked.request;
    if (checked.filings != Filing.count(state)) {
      return take(request, state, running);
    }
    if (request.command() instanceof Command.Ask ask) {
      checked.circle.ifPresent(circle -> callers.doom(request.caller(), circle));
      // If it leaves the line, the next may start.
      return queueOrRepeat(request, ask, state, running, checked.filed) && !ask.untilStored()
          ? Optional.of(new Input.Confirmed(request, checked.head))
          : Optional.of(Input.TICK);
    }
    if (checked.filed.isPresent()) {
      callers.answer(request.caller(), new Answer.Done());
      return Optional.empty();
    }
    return Optional.of(new Input.Confirmed(request, checked.head));
  }

  /**
   * A request that is to be stored now needs no confirmed head, since its record is refused if that
   * has moved.
   */
  private Optional<Input> ask(
      Request request, Command.Ask ask, SessionState state, boolean running) {
    if (!queueOrRepeat(request, ask, state, running, Optional.empty()) || running) {
      return Optional.empty();
    }
    if (state.open() == null || ask.untilStored()) {
      return Optional.of(Input.TICK);
    }
    check(request, state);
    return Optional.empty();
  }

  /**
   * Answers an ask that has its outcome or is refused, or else has it wait. True if it may have to.
   */
  private boolean queueOrRepeat(
      Request request,
      Command.Ask ask,
      SessionState state,
      boolean running,
      Optional<byte[]> filed) {
    Optional<byte[]> ended =
        Optional.ofNullable(state.chunk(Keys.request(ask.requestId()))).or(() -> filed);
    OpenTurn open = state.open();
    if (ended.isPresent()) {
      callers.set(request.caller(), Callers.Standing.APART);
      repeat(request, ask, SessionState.Answered.of(ended.get()));
      return false;
    }
    Optional<Entry.Queued> stored = Messages.unanswered(state, ask.requestId());
    Optional<Answer> answer =
        stored.isPresent()
            ? answerIfStored(ask, stored.get())
            : overload(request, ask, state, open != null || running)
                .map(why -> Refusal.of(Refusal.Kind.OVERLOADED, why));
    callers.set(
        request.caller(), stored.isPresent() ? Callers.Standing.STORED : Callers.Standing.WAITING);
    answer.ifPresent(given -> callers.answer(request.caller(), given));
    return answer.isEmpty();
  }

  private Optional<String> overload(
      Request request, Command.Ask ask, SessionState state, boolean inTurn) {
    int waiting = host.scheduling().waitingRuns();
    if (!inTurn && waiting >= host.settings().maxWaitingRequests()) {
      return Optional.of(waiting + " turns are waiting for a thread on the node of session " + id);
    }
    ChunkQueue.Extent queue = ChunkQueue.REQUESTS.extent(state);
    if (!inTurn && queue.size() == 0) {
      return Optional.empty();
    }
    List<Command.Ask> others = callers.waitingBeside(request.caller());
    int limit = host.settings().maxQueuedPerSession();
    if (queue.size() + others.size() >= limit) {
      return Optional.of(
          "Session "
              + id
              + " has "
              + limit
              + " requests queued, the most that holdfast.sessions.max-queued-per-session allows");
    }
    long bytes = queue.bytes() + others.stream().mapToLong(other -> other.request().size()).sum();
    return bytes > 0 && bytes + ask.request().size() > MAX_QUEUED_BYTES
        ? Optional.of(
            "The queue of session " + id + " holds at most " + MAX_QUEUED_BYTES + " bytes")
        : Optional.empty();
  }

  /** A call that the outcome will not be reported to has to wait for it here. */
  private Optional<Answer> answerIfStored(Command.Ask ask, Entry.Queued stored) {
    if (!ask.request().sameAs(stored.request())) {
      return Optional.of(Refusals.otherBody(id, ask.requestId()));
    }
    return ask.untilStored() && (ask.origin() == null || ask.origin().equals(stored.origin()))
        ? Optional.of(new Answer.Done())
        : Optional.empty();
  }

  private void check(Request request, SessionState state) {
    long filings = Filing.count(state);
    Optional<String> key = keyOf(request.command()).filter(own -> Filing.mayHold(state, own));
    CompletionStage<Optional<byte[]>> filed =
        key.isEmpty()
            ? completedFuture(Optional.empty())
            : host.records().read(id, records -> Filing.find(state, key.get(), records));
    CompletionStage<Optional<Failure>> circle =
        request.command() instanceof Command.Ask ask && Circles.arePossible(state, ask)
            ? host.records().readSessions(states -> Circles.find(id, ask, states))
            : completedFuture(Optional.empty());
    reply(
        request,
        host.records()
            .head(id)
            .thenCompose(head ->
                filed.thenCombine(
                    circle, (chunk, found) -> new Checked(request, head, filings, chunk, found))));
  }

  private static Optional<String> keyOf(Command command) {
    return command instanceof Command.Ask ask
        ? Optional.of(Keys.request(ask.requestId()))
        : command instanceof Command.Action action
            ? Optional.of(Keys.action(action.id()))
            : Optional.empty();
  }

  private void repeat(Request request, Command.Ask ask, SessionState.Answered answered) {
    boolean same = answered.requestDigest().equals(SessionState.requestDigest(ask.request()));
    long end = answered.sequence();
    // Confirming the head is what notices a store that has gone back to before that turn.
    reply(
        request,
        host.records()
            .head(id)
            .<Message>thenCompose(head ->
                head < end
                    ? completedFuture(
                        new Input.Trouble(
                            new StoreUnavailableException(
                                "The store holds less of session " + id + " than it did")))
                    : host.records()
                        .read(
                            id,
                            records ->
                                new Ready(
                                    request.caller(),
                                    !same
                                        ? Refusals.otherBody(id, ask.requestId())
                                        : answerIfEnded(ask, () -> records.apply(end))))));
  }

  private static Answer answerIfEnded(Command.Ask ask, Supplier<List<Entry>> record) {
    return ask.untilStored() && ask.origin() == null
        ? new Answer.Done()
        : Refusals.outcome(record.get(), ask.requestId());
  }

  /** Answers a request for the state or its regions. */
  void read(SessionState state, Request request, DerivedValues derived) {
    if (request.command() instanceof Command.Regions) {
      Stream<Region> own =
          Stream.of(
              Region.inMemory(
                  Chunks.REGION,
                  RegionClass.CRITICAL,
                  state.values().bytes() + state.books().bytes()),
              Region.inMemory(
                  Json.REGION,
                  RegionClass.CRITICAL,
                  state.pendingValues().mapToLong(Json::size).sum()));
      callers.answer(
          request.caller(), new Answer.RegionsAre(Stream.concat(own, derived.regions()).toList()));
    } else {
      // A flip found here costs the caller a retry; found by the caller's own read, it would be an
      // error.
      state.values().verify();
      callers.answer(request.caller(), new Answer.StateIs(state.values()));
    }
  }

  /** Answers the callers whose requests a durable record stores, or gives their outcomes. */
  void recorded(SessionState before, List<Entry> record, SessionState after) {
    Map<String, Entry.Queued> stored = new HashMap<>(2);
    Set<String> ended = new HashSet<>(2);
    for (Entry entry : record) {
      if (entry instanceof Entry.TurnStarted started) {
        stored.put(started.requestId(), started.asQueued());
      } else if (entry instanceof Entry.Queued queued) {
        stored.put(queued.requestId(), queued);
      } else if (entry instanceof Entry.Withdrawn withdrawn) {
        ended.add(withdrawn.requestId());
      } else if (entry instanceof Entry.Called called && called.kind() == Entry.Kind.REPLY) {
        ended.add(called.name());
      } else if (entry instanceof Entry.TurnEnded) {
        OpenTurn turn = requireNonNull(before.open());
        ended.add(turn.started().requestId());
        Messages.takenBy(turn).forEach(taken -> ended.add(taken.requestId()));
      }
    }
    if (stored.isEmpty() && ended.isEmpty()) {
      return;
    }
    callers.stored(stored.keySet());
    callers.answerAsks(ask ->
        ended.contains(ask.requestId())
            ? outcome(ask, record, after)
            : Optional.ofNullable(stored.get(ask.requestId()))
                .flatMap(queued -> answerIfStored(ask, queued)));
  }

  private Optional<Answer> outcome(Command.Ask ask, List<Entry> record, SessionState after) {
    return Optional.ofNullable(after.chunk(Keys.request(ask.requestId())))
        .map(SessionState.Answered::of)
        .filter(answered -> answered.sequence() == after.sequence())
        .map(answered ->
            answered.requestDigest().equals(SessionState.requestDigest(ask.request()))
                ? answerIfEnded(ask, () -> record)
                : Refusals.otherBody(id, ask.requestId()));
  }

  private void reply(Request request, CompletionStage<? extends Message> work) {
    work.whenComplete((message, failure) ->
        actor.accept(
            failure == null
                ? message
                : new Ready(request.caller(), Refusals.answerTo(id, failure))));
  }
}
