package dev.holdfast.persistence.internal.lane;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.internal.ledger.Head;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A write, or with none a read of the head, on its way through a {@link Lane}. */
final class Request {
  final String streamId;
  final @Nullable Write write;

  /** The snapshot from which a writer recovers. It has used the numbers up to that. */
  final long snapshotSequence;

  /** From this time on, trouble fails it. */
  final long deadline;

  /** Where its answer is awaited; null for the lane's own thread. */
  final @Nullable Executor answerOn;

  final CompletableFuture<Head> answer = new CompletableFuture<>();
  RequestState state = RequestState.QUEUED;

  /** The next request of the same stream, which waits for this one. */
  @Nullable Request follower;

  /** While this is the first of its stream, the last of its followers. */
  Request last = this;

  Request(
      String streamId,
      @Nullable Write write,
      long snapshotSequence,
      long deadline,
      @Nullable Executor answerOn) {
    this.streamId = streamId;
    this.write = write;
    this.snapshotSequence = snapshotSequence;
    this.deadline = deadline;
    this.answerOn = answerOn;
  }

  void apply(RequestState.Event event, long now) {
    state = state.next(this, event, now);
  }

  /** Only once it is settled. */
  void answer() {
    if (state.stage() == RequestState.Stage.SERVED) {
      answer.complete(state.head());
    } else {
      answer.completeExceptionally(requireNonNull(state.trouble()));
    }
  }
}
