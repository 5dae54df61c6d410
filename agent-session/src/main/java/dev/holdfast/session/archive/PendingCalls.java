package dev.holdfast.session.archive;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.ChunkQueue;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** Describes what a state waits for. */
record PendingCalls(ValueCodec values) {
  List<PendingCall> of(SessionState state) {
    OpenTurn open = state.open();
    if (open == null) {
      return List.of();
    }
    return Stream.concat(
            open.pendingUnheld().map(call -> describe(open, call)),
            open.held().stream()
                .map(held ->
                    new PendingCall(
                        open.number() + "." + held.position(),
                        PendingCall.Kind.LIMIT,
                        held.name(),
                        TextNode.valueOf(held.limit()),
                        null,
                        null,
                        null,
                        null)))
        .toList();
  }

  private PendingCall describe(OpenTurn open, RecordedCall call) {
    Entry.Called called = call.called();
    Long deadline = call.deadline();
    return new PendingCall(
        open.callId(call),
        PendingCall.Kind.valueOf(called.kind().name()),
        called.name(),
        values.<JsonNode>decode(called.input(), JsonNode.class),
        called.key() == null ? null : called.key().asText(),
        deadline == null ? null : Instant.ofEpochMilli(deadline),
        call.doubt(),
        RecordCodec.readFailureIfAny(call.tries().failure()));
  }

  List<WaitingFor.Queued> queued(SessionState state) {
    return ChunkQueue.REQUESTS.first(state, Integer.MAX_VALUE).stream()
        .map(queued ->
            new WaitingFor.Queued(
                queued.requestId(),
                Instant.ofEpochMilli(queued.at()),
                values.<JsonNode>decode(queued.request(), JsonNode.class),
                queued.origin() == null ? null : SessionId.parse(queued.origin().session())))
        .toList();
  }
}
