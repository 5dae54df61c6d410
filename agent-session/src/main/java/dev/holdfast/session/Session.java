package dev.holdfast.session;

import dev.holdfast.session.internal.node.Node;
import dev.holdfast.session.internal.state.ChunkState;
import dev.holdfast.session.internal.wire.Answer;
import dev.holdfast.session.internal.wire.Command;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;

/**
 * A handle on one session, wherever in the cluster it lives. Failures are {@link
 * SessionException}s.
 */
public final class Session<I, O> {
  private static final int MAX_ID_CHARS = 512;

  private final Node node;
  private final AgentDefinition<I, O> definition;
  private final SessionId id;

  Session(Node node, AgentDefinition<I, O> definition, SessionId id) {
    this.node = node;
    this.definition = definition;
    this.id = id;
  }

  public SessionId id() {
    return id;
  }

  /**
   * Runs one turn, after any before it, and gives its reply. Safe to retry: a request id runs once,
   * and then gives the same outcome. It keeps waiting through approvals, timers and the loss of a
   * node, up to {@code holdfast.sessions.ask-timeout}. Cancelling the result stops the waiting, but
   * not a turn that has started.
   */
  public CompletionStage<O> ask(String requestId, I request) {
    return node.gateway()
        .send(
            id,
            () -> ask(requestId, request, false),
            answer ->
                node.values().<O>decode(((Answer.Replied) answer).value(), definition.replyType()));
  }

  /**
   * Completes as soon as the turn's start is durable; it will then finish unattended. Ask for its
   * reply.
   */
  public CompletionStage<Void> submit(String requestId, I request) {
    return node.gateway().tell(id, () -> ask(requestId, request, true));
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
                    checked("A signal id", signalId),
                    checked("A signal name", name),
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
    return subscriber -> node.gateway().watch(id, subscriber);
  }

  private Command ask(String requestId, I request, boolean untilStarted) {
    return new Command.Ask(
        checked("A request id", requestId),
        node.values().encode("A request", request, definition.requestType()),
        untilStarted);
  }

  private static String checked(String what, String text) {
    if (text.isEmpty() || text.length() > MAX_ID_CHARS) {
      throw new IllegalArgumentException(what + " has 1 to " + MAX_ID_CHARS + " characters");
    }
    return text;
  }
}
