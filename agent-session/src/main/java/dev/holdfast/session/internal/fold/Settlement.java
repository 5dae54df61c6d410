package dev.holdfast.session.internal.fold;

import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.state.Keys;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Decides which waits of the unfinished turn are over. */
public final class Settlement {
  private Settlement() {}

  /**
   * Gives queued signals and requests to the oldest waits for them, and ends waits whose time has
   * come.
   */
  public static List<Entry> due(SessionState state, long now) {
    OpenTurn open = state.open();
    if (open == null || open.waits().isEmpty()) {
      return List.of();
    }
    List<Entry> entries = new ArrayList<>();
    Map<String, Long> nextSignal = new HashMap<>();
    int requests = 0;
    for (RecordedCall call : open.pendingWaits()) {
      Entry.Called wait = call.called();
      byte[] value = null;
      if (wait.kind() == Entry.Kind.REQUEST) {
        List<Entry.Queued> oldest = ChunkQueue.REQUESTS.first(state, ++requests);
        value =
            oldest.size() < requests ? null : RecordCodec.write(oldest.get(requests - 1)).read();
      } else if (wait.kind() == Entry.Kind.SIGNAL) {
        long index =
            nextSignal.computeIfAbsent(wait.name(), name -> state.count(Keys.signalsTaken(name)));
        value = state.chunk(Keys.signal(wait.name(), index));
        nextSignal.put(wait.name(), value == null ? index : index + 1);
      }
      if (value != null) {
        entries.add(new Entry.Completed(wait.position(), Result.of(Json.own(value))));
      } else if (wait.deadline() != null && wait.deadline() <= now) {
        entries.add(new Entry.Completed(wait.position(), Result.NONE));
      }
    }
    return List.copyOf(entries);
  }

  /** Whether the back-off of one of the turn's calls is over. */
  public static boolean retryIsDue(OpenTurn open, long now) {
    return open.pendingUnheld()
        .map(call -> call.tries().retryAt())
        .anyMatch(at -> at != null && at <= now);
  }
}
