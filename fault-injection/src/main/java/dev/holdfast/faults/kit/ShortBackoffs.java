package dev.holdfast.faults.kit;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.Archive;
import dev.holdfast.session.archive.PendingCall;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Skips each back-off of up to a minute, by moving the node's clock to its end. */
final class ShortBackoffs implements AutoCloseable {
  private static final Duration LONGEST = Duration.ofMinutes(1);
  private static final long POLL_MILLIS = 10;

  private final Store store;
  private final Archive archive;
  private final ManualClock clock;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(Threads.named("holdfast-kit-backoffs"));

  ShortBackoffs(Store store, Archive archive, ManualClock clock) {
    this.store = store;
    this.archive = archive;
    this.clock = clock;
    var _ =
        thread.scheduleWithFixedDelay(this::skip, POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
  }

  /** The end of the session's first short back-off, as of record {@code sequence}. */
  Optional<Instant> first(SessionId id, long sequence) {
    Instant limit = clock.instant().plus(LONGEST);
    return archive.stateAt(id, sequence).pending().stream()
        .filter(
            call -> call.kind() == PendingCall.Kind.STEP || call.kind() == PendingCall.Kind.EFFECT)
        .map(PendingCall::deadline)
        .filter(end -> end != null && !end.isAfter(limit))
        .min(Comparator.naturalOrder());
  }

  /** The undamaged streams that are due, or soon will be, as of one moment. */
  List<StreamInfo> soon() {
    return SessionStore.of(store)
        .streamsDue(clock.instant().plus(LONGEST), null, Integer.MAX_VALUE)
        .stream()
        .filter(stream -> stream.damage() == null)
        .toList();
  }

  private void skip() {
    Instant now = clock.instant();
    try {
      for (StreamInfo stream : soon()) {
        if (requireNonNull(stream.status().wakeAt()).isAfter(now)) {
          SessionId.ofStream(stream.id())
              .flatMap(id -> first(id, stream.lastSequence()))
              .ifPresent(clock::advanceTo);
        }
      }
    } catch (StoreException | SessionException e) {
      // A test may be damaging or erasing that session. The next poll looks again.
    }
  }

  @Override
  public void close() {
    thread.shutdown();
    TestWaits.until("the last poll for back-offs", thread::isTerminated);
  }
}
