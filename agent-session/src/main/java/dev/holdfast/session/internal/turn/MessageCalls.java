package dev.holdfast.session.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.Calls;
import dev.holdfast.session.Failure;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.context.Contexts;
import dev.holdfast.session.internal.fold.ChunkQueue;
import dev.holdfast.session.internal.fold.Messages;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Entry.Kind;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.state.Keys;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one line that reach other sessions, or answer a request. The fold makes mail of
 * them.
 */
final class MessageCalls {
  /** Mail that its receivers have yet to take. */
  private static final int MAX_UNDELIVERED = 100_000;

  private final Scope scope;
  private final Execution execution;

  MessageCalls(Scope scope) {
    this.scope = scope;
    this.execution = scope.execution;
  }

  <I, O> O ask(Session<I, O> child, I request) {
    String name = child.id().toString();
    Json input = encode(child, request);
    String position = scope.nextPosition();
    Result result =
        WaitRun.of(
                scope,
                scope.find(position, Kind.CHILD, name, input),
                () -> keyed(position, Kind.CHILD, name, input))
            .result();
    if (result.isNone()) {
      throw scope.stop(Interrupt.Reason.CANCELLED);
    }
    if (!result.hasFailed()) {
      execution.doneEffects.add(position, name);
    }
    return scope.value(position, name, child.replyType(), result);
  }

  <I> String start(Session<I, ?> other, @Nullable String requestId, I request) {
    if (requestId != null) {
      Keys.checkId("A request id", requestId);
    }
    return send(Kind.START, other.id(), encode(other, request), requestId);
  }

  String signal(Session<?, ?> other, String name, Object value) {
    return send(
        Kind.SEND,
        other.id(),
        scope.inputOfNextCall(value, () -> execution.values.encodeForReader("A signal", value)),
        Keys.checkId("A signal name", name));
  }

  /** The call's result is {@code label}, or else its key. */
  private String send(Kind kind, SessionId to, Json input, @Nullable String label) {
    String name = to.toString();
    String position = scope.nextPosition();
    RecordedCall recorded = scope.find(position, kind, name, input);
    Result result;
    if (recorded == null) {
      Entry.Called call = keyed(position, kind, name, input);
      result =
          !to.equals(execution.sessionId)
                  && ChunkQueue.MAIL.extent(execution.before).size() >= MAX_UNDELIVERED
              ? Result.failed(
                  new Failure(
                      SessionException.Overloaded.class.getName(),
                      MAX_UNDELIVERED + " messages of this session wait for their receivers"))
              : Result.of(label == null ? requireNonNull(call.key()) : RecordCodec.write(label));
      execution.outside.record(call.with(result));
    } else {
      result = requireNonNull(recorded.result());
    }
    if (!result.hasFailed()) {
      execution.doneEffects.add(position, name);
    }
    return scope.value(position, name, String.class, result);
  }

  /** A fork takes over the key of its damaged parent, so the receiver sees a repeat. */
  private Entry.Called keyed(String position, Kind kind, String name, Json input) {
    Optional<String> inherited =
        execution.inheritedKeys.take(execution.turn.number(), position, name, input);
    return new Entry.Called(
        position,
        kind,
        name,
        input,
        Json.ofText(inherited.orElseGet(() -> execution.keyOf(position, name, input))),
        inherited.isPresent() ? null : 0L,
        null,
        null,
        execution.context.contexts.ofCall(kind));
  }

  private <I> Json encode(Session<I, ?> session, I request) {
    return scope.inputOfNextCall(
        request, () -> execution.values.encode("A request", request, session.requestType()));
  }

  Entry.Queued awaitRequest() {
    String position = scope.nextPosition();
    Json input = Json.ofNull();
    Result taken =
        WaitRun.of(
                scope,
                scope.find(position, Kind.REQUEST, "request", input),
                () ->
                    new Entry.Called(
                        position, Kind.REQUEST, "request", input, null, null, null, null))
            .result();
    return Messages.requestIn(requireNonNull(taken.value()));
  }

  /** Runs {@code responder} in this line, and records what it gives as the request's outcome. */
  <I> void answer(Entry.Queued request, Class<I> type, Calls.Responder<? super I> responder) {
    Result outcome;
    try {
      I decoded =
          type.cast(
              execution.values.<Object>decode(request.request(), execution.agent.requestType()));
      // It may be another user's request.
      Object reply =
          execution.context.within(
              Contexts.read(request.context()),
              () -> Turns.within(scope, () -> responder.answer(scope, decoded)));
      outcome = Result.of(execution.values.encode("The reply", reply, execution.agent.replyType()));
    } catch (Exception e) {
      execution.passOnIfFatal(e);
      outcome = Result.failed(Failure.of(e));
    }
    Result given = outcome;
    var _ =
        scope.call(() ->
            scope.once(
                scope.nextPosition(), Kind.REPLY, request.requestId(), Json.ofNull(), () -> given));
  }
}
