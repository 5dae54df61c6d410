package dev.holdfast.session;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A schedule as it stands.
 *
 * @param next when it fires next; null while it is paused
 * @param last the time of its last firing, if it has had one
 * @param skipped the firings that were left out, because they overlapped or were missed
 */
public record ScheduleStatus(
    String name,
    Schedule schedule,
    SessionId session,
    JsonNode request,
    @Nullable Instant next,
    @Nullable Instant last,
    long fired,
    long skipped) {
  public boolean paused() {
    return next == null;
  }
}
