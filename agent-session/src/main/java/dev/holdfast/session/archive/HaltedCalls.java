package dev.holdfast.session.archive;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.persistence.StoredEvent;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.RecordedCall;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds since when each call has waited for a person, as the unfinished turn's records are read.
 */
final class HaltedCalls implements Consumer<StoredEvent> {
  private static final int INPUT_CHARS = 200;

  private final SessionId id;
  private final @Nullable OpenTurn open;
  private final ValueCodec values;
  private final Map<String, Instant> since = new HashMap<>();
  private Instant last = Instant.EPOCH;

  HaltedCalls(SessionId id, SessionState state, ValueCodec values) {
    this.id = id;
    this.open = state.open();
    this.values = values;
  }

  @Override
  public void accept(StoredEvent event) {
    last = Instant.ofEpochMilli(event.timestamp());
    for (Entry entry : RecordCodec.decode(event.payload())) {
      switch (entry) {
        case Entry.Called called when called.kind() == Entry.Kind.APPROVAL ->
            since.put(called.position(), last);
        case Entry.Parked parked -> since.put(parked.position(), last);
        default -> {}
      }
    }
  }

  List<HaltedCall> list() {
    OpenTurn turn = open;
    return turn == null
        ? List.of()
        : turn.pending().stream()
            .filter(call -> call.parked() || call.called().kind() == Entry.Kind.APPROVAL)
            .map(call -> describe(turn, call))
            .toList();
  }

  private HaltedCall describe(OpenTurn turn, RecordedCall call) {
    Entry.Called called = call.called();
    return new HaltedCall(
        id,
        turn.callId(call),
        called.name(),
        Conversation.start(values.<JsonNode>decode(called.input(), JsonNode.class), INPUT_CHARS),
        since.getOrDefault(called.position(), last),
        call.doubt(),
        called.key() == null ? null : called.key().asText());
  }
}
