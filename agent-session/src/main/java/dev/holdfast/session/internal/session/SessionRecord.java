package dev.holdfast.session.internal.session;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.spi.NumberedEvent;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.snapshot.Stored;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record of a session's stream.
 *
 * @param folded the state after it, for a record that is being written; null for one that was read
 */
public record SessionRecord(List<Entry> entries, @Nullable SessionState folded)
    implements Stored, NumberedEvent {
  @Override
  public long sequence() {
    return requireNonNull(folded).sequence();
  }

  @Override
  public StreamStatus streamStatus() {
    return requireNonNull(folded).streamStatus();
  }

  @Override
  public String toString() {
    return "a record of " + entries.size() + " entries";
  }
}
