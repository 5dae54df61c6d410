package dev.holdfast.session;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.archive.WaitingFor;
import dev.holdfast.session.internal.node.Node;
import dev.holdfast.session.internal.state.ChunkState;
import dev.holdfast.session.internal.state.Keys;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import java.lang.reflect.Type;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;

/**
 * A handle on one session, wherever in the cluster it lives. Failures are {@link
 * SessionException}s.
 */
public final class Session<I, O> {
  private final Node node;
  private final SessionId id;
  private final Type requestType;
  private final Type replyType;

  Session(Node node, SessionId id, Type requestType, Type replyType) {
    this.node = node;
    this.id = id;
    this.requestType = requestType;
    this.replyType = replyType;
  }

  public SessionId id() {
    return id;
  }

  public Type requestType() {
    return requestType;
  }

  public Type replyType() {
    return replyType;
  }

  /** A handle that gives the same session's replies as they are stored. */
  public Session<I, JsonNode> withJsonReplies() {
    return new Session<>(node, id, requestType, JsonNode.class);
  }

  /**
   * Runs one turn, after any before it, and gives its reply. Safe to retry: a request id runs once,
   * and then gives the same outcome. It keeps waiting through approvals, timers and the loss of a
   * node, up to {@code holdfast.sessions.ask-timeout}. Cancelling the result stops the waiting, but
   * not a request that has been stored.
   */
  public CompletionStage<O> ask(String requestId, I request) {
    return node.gateway()
        .send(
            id,
            () -> ask(requestId, request, false),
            answer -> node.values().<O>decode(((Answer.Replied) answer).value(), replyType));
  }

  /**
   * Completes as soon as the request is stored, even behind a turn that waits. It will then run
   * unattended, in its order. Ask for its reply.
   */
  public CompletionStage<Void> submit(String requestId, I request) {
    return node.gateway().tell(id, () -> ask(requestId, request, true));
  }

  /**
   * Takes a submitted request out of the queue. It then counts as cancelled. Refused if it is not
   * queued.
   */
  public CompletionStage<Void> withdraw(String requestId) {
    return node.gateway()
        .tell(
            id,
            () ->
                new Command.Withdraw(Keys.checkId("A request id", requestId), "its caller", false));
  }

  /** What the session is doing, what that waits for, and what is queued behind it. */
  public CompletionStage<WaitingFor> waitingFor() {
    return node.gateway().offThread(() -> node.archive().waitingFor(id));
  }

  /** What its models' answers have cost so far. */
  public CompletionStage<TokenTotals> tokens() {
    return node.gateway().offThread(() -> node.archive().stateAt(id, Long.MAX_VALUE).tokens());
  }

  /**
   * Leaves a value for {@link Calls#awaitSignal}. A signal id is taken once, so this is safe to
   * retry.
   */
  public CompletionStage<Void> signal(String signalId, String name, Object value) {
    return node.gateway()
        .tell(
            id,
            () ->
                new Command.Signal(
                    Keys.checkId("A signal id", signalId),
                    Keys.checkId("A signal name", name),
                    node.values().encodeForReader("A signal", value)));
  }

  /** The state after the last whole turn. It reflects every turn that has been acknowledged. */
  public CompletionStage<StateView> state() {
    return node.gateway()
        .send(
            id,
            Command.Read::new,
            answer -> new ChunkState(((Answer.StateIs) answer).values(), node.values()));
  }

  /**
   * What the session's turns do from the moment of subscribing. It never completes, so cancel it.
   */
  public Flow.Publisher<Progress> progress() {
    return subscriber -> node.gateway().watch(id, null, subscriber);
  }

  /**
   * The same, beginning after the progress with this id or, with an empty id, at the start of the
   * current turn. If some of that is no longer known, a {@link Progress.Kind#DISCARD} with no call
   * comes first.
   */
  public Flow.Publisher<Progress> progressAfter(String progressId) {
    return subscriber -> node.gateway().watch(id, progressId, subscriber);
  }

  private Command ask(String requestId, I request, boolean untilStored) {
    return new Command.Ask(
        Keys.checkId("A request id", requestId),
        node.values().encode("A request", request, requestType),
        untilStored,
        null,
        node.contexts(id).ofRequest(id));
  }
}
