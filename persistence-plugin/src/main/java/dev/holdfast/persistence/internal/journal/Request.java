package dev.holdfast.persistence.internal.journal;

import dev.holdfast.persistence.internal.ledger.GroupAppend.Append;
import dev.holdfast.persistence.internal.ledger.Head;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A write, or with none a read of the head, on its way through a {@link Lane}. */
final class Request {
  final String streamId;
  final @Nullable Write write;
  final long snapshotSequence;
  final Executor dispatcher;
  final long submitted = System.nanoTime();
  final CompletableFuture<Head> answer = new CompletableFuture<>();

  /** The last commit tried. Its outcome is unknown until the head has been read again. */
  @Nullable Append attempt;

  /** It only asks to look whether its stream is still locked. */
  boolean isReminder;

  /** It has succeeded, though its answer may still be on the way. */
  boolean served;

  boolean isSettled() {
    return served || answer.isDone();
  }

  Request(String streamId, @Nullable Write write, long snapshotSequence, Executor dispatcher) {
    this.dispatcher = dispatcher;
    this.streamId = streamId;
    this.write = write;
    this.snapshotSequence = snapshotSequence;
  }
}
