package dev.holdfast.persistence.internal.lane;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.GroupAppend;
import dev.holdfast.persistence.internal.ledger.Head;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One actor's write, which uses up sequence numbers {@code first} to {@code last}.
 *
 * @param rows the unsealed events; rejected ones are left out, and their numbers stay unused
 * @param status the stream's new status, or null to keep it
 */
public record Write(
    String streamId, long first, long last, List<EventRow> rows, @Nullable StreamStatus status) {

  /** The sealed events and the head that follow {@code head}. */
  GroupAppend.Append sealAfter(Head head, Sealer sealer) {
    List<EventRow> sealed = new ArrayList<>(rows.size());
    Link link = head.last();
    long now = 0;
    for (EventRow row : rows) {
      EventRow next = row.sealedAfter(link, sealer);
      sealed.add(next);
      link = next.link();
      now = row.timestamp();
    }
    return new GroupAppend.Append(
        head,
        head.endingAt(link, now, status == null ? head.streamStatus() : status, sealer),
        sealed);
  }

  long bytes() {
    long bytes = 0;
    for (EventRow row : rows) {
      bytes += row.size();
    }
    return bytes;
  }
}
