package dev.holdfast.session.internal.session;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.snapshot.Stored;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The store, as sessions use it. Nothing here blocks. */
public interface Records {
  /** Stores a record beside the session's actor. Only brief work may follow the result. */
  CompletionStage<?> append(SessionId id, SessionRecord record);

  /** The number of the last stored record, read after this node's writes in flight. */
  CompletionStage<Long> head(SessionId id);

  /** How many records may have been given up after the last, as of the session's recovery. */
  CompletionStage<Long> lost(SessionId id);

  /** Runs {@code work} elsewhere, with the means to read the session's records by their numbers. */
  <T> CompletionStage<T> read(SessionId id, Function<LongFunction<List<Entry>>, T> work);

  /** The same, with the means to fold any session. One that cannot be read counts as empty. */
  <T> CompletionStage<T> readSessions(Function<Function<SessionId, SessionState>, T> work);

  /** Sets the status without a record, if the session is still at {@code sequence}. */
  CompletionStage<?> setStatus(SessionId id, long sequence, StreamStatus status);

  /** After a base, also prunes the snapshots that are no longer needed. */
  CompletionStage<?> saveSnapshot(SessionId id, long sequence, Stored snapshot);

  /** Stores a receipt for a flip in memory, which was mended from {@code remedy}. */
  void reportFlip(
      SessionId id, BitFlipException flip, @Nullable Instant lastKnownGood, String remedy);

  /** The processes that hold a lease. Empty while that cannot be told. */
  CompletionStage<Optional<Set<Long>>> liveOwners();
}
