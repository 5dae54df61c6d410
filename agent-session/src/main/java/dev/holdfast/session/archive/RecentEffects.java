package dev.holdfast.session.archive;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.persistence.StoredEvent;
import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.ValueCodec;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Collects the effects that were done, as records are read. */
final class RecentEffects implements Consumer<StoredEvent> {
  private final Set<String> names;
  private final ValueCodec values;
  private final Map<String, Entry.Called> intents = new HashMap<>();
  private final Map<String, DoneEffect> done = new LinkedHashMap<>();
  private long turn;

  RecentEffects(SessionState before, Set<String> names, ValueCodec values) {
    this.names = names;
    this.values = values;
    OpenTurn open = before.open();
    if (open != null) {
      turn = open.number();
      open.calls().values().forEach(call -> intents.put(call.called().position(), call.called()));
    }
  }

  List<DoneEffect> done() {
    return List.copyOf(done.values());
  }

  @Override
  public void accept(StoredEvent event) {
    for (Entry entry : RecordCodec.decode(event.payload())) {
      if (entry instanceof Entry.TurnStarted started) {
        turn = started.turn();
      } else if (entry instanceof Entry.Resumed resumed) {
        turn = resumed.started().turn();
        resumed.calls().forEach(called -> intents.put(called.position(), called));
      } else if (entry instanceof Entry.Called called) {
        intents.put(called.position(), called);
      } else if (entry instanceof Entry.Completed completed) {
        ended(completed.position(), completed.result(), event);
      } else if (entry instanceof Entry.Resolved resolved && resolved.result() != null) {
        ended(resolved.position(), resolved.result(), event);
      }
    }
  }

  private void ended(String position, Result result, StoredEvent event) {
    Entry.Called intent = requireNonNull(intents.get(position));
    if (intent.kind() == Entry.Kind.EFFECT
        && names.contains(intent.name())
        && !result.hasFailed()) {
      String id = turn + "." + position;
      done.put(
          id,
          new DoneEffect(
              id,
              intent.name(),
              values.<JsonNode>decode(intent.input(), JsonNode.class),
              Instant.ofEpochMilli(event.timestamp())));
    }
  }
}
