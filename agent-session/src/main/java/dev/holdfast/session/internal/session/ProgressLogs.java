package dev.holdfast.session.internal.session;

import dev.holdfast.session.SessionId;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The progress of sessions that have left this node's memory, for watchers that come back. The
 * oldest goes first.
 */
public final class ProgressLogs {
  private static final long MAX_BYTES = 32 << 20;

  private record Kept(ProgressLog log, long bytes) {}

  private final Map<SessionId, Kept> logs = new LinkedHashMap<>();
  private long bytes;

  synchronized void keep(SessionId id, ProgressLog log) {
    long size = log.leave();
    if (size > 0) {
      logs.put(id, new Kept(log, size));
      bytes += size;
    }
    for (Iterator<Kept> oldest = logs.values().iterator(); bytes > MAX_BYTES; oldest.remove()) {
      bytes -= oldest.next().bytes;
    }
  }

  synchronized Optional<ProgressLog> take(SessionId id) {
    Kept kept = logs.remove(id);
    bytes -= kept == null ? 0 : kept.bytes;
    return Optional.ofNullable(kept).map(Kept::log);
  }
}
