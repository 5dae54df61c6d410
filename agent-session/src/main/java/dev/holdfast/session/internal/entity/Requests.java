package dev.holdfast.session.internal.entity;

import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.snapshot.Loader;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Answer.Refusal;
import dev.holdfast.session.internal.wire.Command;
import dev.holdfast.session.internal.wire.Message;
import dev.holdfast.session.internal.wire.Refusals;
import dev.holdfast.session.internal.wire.Request;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.pekko.actor.typed.ActorRef;

/**
 * Answers callers. Whatever rests on this actor's view of the session, and is not itself an append,
 * waits until the head has been confirmed, so that an owner which has been replaced says nothing.
 */
final class Requests {
  /** The stored head, read after the request arrived. */
  record Confirmed(Request request, long sequence) implements Message {}

  /** An answer that was worked out off the actor's thread. */
  record Ready(Request.Caller caller, Answer answer) implements Message {}

  private final Host host;
  private final SessionId id;
  private final Inbox inbox;
  private final ActorRef<Message> self;

  Requests(Host host, SessionId id, Inbox inbox, ActorRef<Message> self) {
    this.host = host;
    this.id = id;
    this.inbox = inbox;
    this.self = self;
  }

  void confirmHead(Request request) {
    reply(
        request,
        host.plugin()
            .confirmHead(id.streamId())
            .thenApply(sequence -> new Confirmed(request, sequence)));
  }

  /** Answers an ask whose turn has ended, or queues it. True if it is queued. */
  boolean take(SessionState state, boolean running, Request request, Command.Ask ask) {
    Optional<SessionState.Answered> answered = state.answered(ask.requestId());
    OpenTurn open = state.open();
    if (answered.isPresent()) {
      boolean same =
          answered.get().requestDigest().equals(SessionState.requestDigest(ask.request()));
      long end = answered.get().sequence();
      // Confirming the head is what notices a store that has gone back to before that turn.
      reply(
          request,
          host.plugin()
              .confirmHead(id.streamId())
              .<Message>thenCompose(
                  sequence ->
                      sequence < end
                          ? CompletableFuture.completedFuture(
                              new LiveSession.Trouble(
                                  new StoreUnavailableException(
                                      "The store holds less of session " + id + " than it did")))
                          : host.plugin()
                              .withStore(
                                  store ->
                                      new Ready(
                                          request.caller(),
                                          !same
                                              ? Refusals.otherBody(id, ask.requestId())
                                              : ask.untilStarted()
                                                  ? new Answer.Done()
                                                  : Refusals.outcome(
                                                      Loader.outcome(
                                                          store, id.streamId(), end))))));
      return false;
    }
    if (open == null
        && !running
        && host.threads().waiting() >= host.settings().maxWaitingRequests()) {
      inbox.answer(
          request.caller(),
          Refusal.of(
              Refusal.Kind.OVERLOADED,
              host.threads().waiting()
                  + " turns are waiting for a thread on the node of session "
                  + id));
      return false;
    }
    inbox.queue(request.caller());
    if (open != null) {
      started(open.started());
    }
    return inbox.isWaiting(request.caller());
  }

  /** Answers a request for the state or its regions. */
  void read(SessionState state, Request request, DerivedValues derived) {
    if (request.command() instanceof Command.Regions) {
      inbox.answer(
          request.caller(),
          new Answer.RegionsAre(Stream.concat(Upkeep.regions(state), derived.regions()).toList()));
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

  /** No turn can go on until a person acts. */
  void halted(Refusal why) {
    inbox.answerAsks(ask -> Optional.of(why));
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
            self.tell(
                failure == null
                    ? message
                    : new Ready(request.caller(), Refusals.answerTo(id, failure))));
  }
}
