package dev.holdfast.persistence.spi;

import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.LoadedSnapshot;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoredEvent;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.persistence.StreamStatus;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The part of a store that only sessions use. */
public interface SessionStore extends Store {
  /** Every store that Holdfast opens is one. */
  static SessionStore of(Store store) {
    return (SessionStore) store;
  }

  /** Streams whose wake-up time has come, longest due first, starting after {@code after}. */
  List<StreamInfo> streamsDue(Instant now, @Nullable StreamInfo after, int limit);

  /**
   * Hands over every event of a damaged stream that verifies by itself. The flag says whether the
   * event directly follows the one handed over before it, or the start of the stream.
   */
  void salvageEvents(String streamId, BiConsumer<StoredEvent, Boolean> visitor);

  /**
   * The newest state up to {@code maxSequence} whose snapshots are intact and decode.
   *
   * @param decoder makes a state or a delta of a snapshot's payload
   */
  Optional<LoadedSnapshot> loadSnapshot(
      String streamId, long maxSequence, Function<byte[], Object> decoder);

  /** Stores and publishes a receipt for damage found outside the store, such as in memory. */
  void addReceipt(Receipt receipt);

  /** Sets a stream's status without an event, if it is still at {@code sequence}. */
  boolean setStatus(String streamId, long sequence, StreamStatus status);

  /** As {@link #erase}, but only if the stream is still at {@code sequence}. */
  boolean eraseIfAt(String streamId, long sequence, String operator);
}
