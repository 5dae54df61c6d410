package dev.holdfast.session.internal.session;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.gate.RegionClass;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.Filing;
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
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;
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
   */
  record Checked(Request request, long head, long filings, Optional<byte[]> filed)
      implements Message {}

  /** An answer that was worked out off the actor's thread. */
  record Ready(Request.Caller caller, Answer answer) implements Message {}

  private final Host host;
  private final SessionId id;
  private final Inbox inbox;
  private final Consumer<Message> actor;

  Requests(Host host, SessionId id, Inbox inbox, Consumer<Message> actor) {
    this.host = host;
    this.id = id;
    this.inbox = inbox;
    this.actor = actor;
  }

  /** For a request that has just come. Gives what the machine is to hear now. */
  Optional<Input> take(Request request, SessionState state, boolean running) {
    Command command = request.command();
    if (command instanceof Command.Wake wake) {
      if (!running || wake.sequence() > state.sequence()) {
        return Optional.of(new Input.Confirmed(request, wake.sequence()));
      }
      inbox.answer(request.caller(), new Answer.Done());
    } else if (command instanceof Command.Ask ask) {
      if (!Filing.mayHold(state, Keys.request(ask.requestId()))) {
        return ask(request, ask, state, running);
      }
      inbox.set(request.caller(), Inbox.Standing.LOOKING_UP);
      check(request, state);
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
      // If it leaves the queue, the next may start.
      return queueOrRepeat(request, ask, state, running, checked.filed)
          ? Optional.of(new Input.Confirmed(request, checked.head))
          : Optional.of(Input.TICK);
    }
    if (checked.filed.isPresent()) {
      inbox.answer(request.caller(), new Answer.Done());
      return Optional.empty();
    }
    return Optional.of(new Input.Confirmed(request, checked.head));
  }

  /** A new turn needs no confirmed head, since its first record is refused if that has moved. */
  private Optional<Input> ask(
      Request request, Command.Ask ask, SessionState state, boolean running) {
    if (!queueOrRepeat(request, ask, state, running, Optional.empty()) || running) {
      return Optional.empty();
    }
    if (state.open() == null) {
      return Optional.of(Input.TICK);
    }
    check(request, state);
    return Optional.empty();
  }

  /** Answers an ask whose turn has ended, or queues it. True if it is queued. */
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
      inbox.set(request.caller(), Inbox.Standing.APART);
      repeat(request, ask, SessionState.Answered.of(ended.get()));
      return false;
    }
    int waiting = host.scheduling().waitingRuns();
    if (open == null && !running && waiting >= host.settings().maxWaitingRequests()) {
      inbox.answer(
          request.caller(),
          Refusal.of(
              Refusal.Kind.OVERLOADED,
              waiting + " turns are waiting for a thread on the node of session " + id));
      return false;
    }
    inbox.set(request.caller(), Inbox.Standing.QUEUED);
    if (open != null) {
      started(open.started());
    }
    return inbox.isWaiting(request.caller());
  }

  private void check(Request request, SessionState state) {
    long filings = Filing.count(state);
    Optional<String> key = keyOf(request.command()).filter(own -> Filing.mayHold(state, own));
    reply(
        request,
        host.records()
            .head(id)
            .thenCompose(
                head ->
                    key.isEmpty()
                        ? completedFuture(new Checked(request, head, filings, Optional.empty()))
                        : host.records()
                            .read(
                                id,
                                records ->
                                    new Checked(
                                        request,
                                        head,
                                        filings,
                                        Filing.find(state, key.get(), records)))));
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
            .<Message>thenCompose(
                head ->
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
                                            : ask.untilStarted()
                                                ? new Answer.Done()
                                                : outcomeIn(records.apply(end))))));
  }

  private static Answer outcomeIn(List<Entry> record) {
    return Refusals.outcome((Entry.TurnEnded) record.get(record.size() - 1));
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
      inbox.answer(
          request.caller(), new Answer.RegionsAre(Stream.concat(own, derived.regions()).toList()));
    } else {
      // A flip found here costs the caller a retry; found by the caller's own read, it would be an
      // error.
      state.values().verify();
      inbox.answer(request.caller(), new Answer.StateIs(state.values()));
    }
  }

  /** The start of this turn is durable. */
  void started(Entry.TurnStarted turn) {
    answerFor(turn, ask -> ask.untilStarted() ? Optional.of(new Answer.Done()) : Optional.empty());
  }

  void ended(Entry.TurnStarted turn, Entry.TurnEnded end) {
    answerFor(
        turn, ask -> Optional.of(ask.untilStarted() ? new Answer.Done() : Refusals.outcome(end)));
  }

  private void answerFor(Entry.TurnStarted turn, Function<Command.Ask, Optional<Answer>> answer) {
    inbox.answerAsks(
        ask ->
            !ask.requestId().equals(turn.requestId())
                ? Optional.empty()
                : ask.request().sameAs(turn.request())
                    ? answer.apply(ask)
                    : Optional.of(Refusals.otherBody(id, ask.requestId())));
  }

  private void reply(Request request, CompletionStage<? extends Message> work) {
    work.whenComplete(
        (message, failure) ->
            actor.accept(
                failure == null
                    ? message
                    : new Ready(request.caller(), Refusals.answerTo(id, failure))));
  }
}
