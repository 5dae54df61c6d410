package dev.holdfast.persistence.internal.lane;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.StreamConflictException;
import dev.holdfast.persistence.internal.lane.HeadCache.Known;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import dev.holdfast.persistence.internal.sql.RefusedStatementException.Reason;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * How far one request has come. {@link #next} is the whole table of its transitions.
 *
 * @param known the stream's head, as last seen
 * @param attempted the head that a commit of this write may have stored
 * @param trouble what it last met
 * @param notBefore it is left alone until this time
 */
record RequestState(
    Stage stage,
    @Nullable Known known,
    @Nullable Head attempted,
    @Nullable Throwable trouble,
    long notBefore) {
  static final RequestState QUEUED = new RequestState(Stage.QUEUED, null, null, null, 0);
  static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** What a request needs next. */
  enum Stage {
    /** Its turn among its stream's requests. */
    QUEUED,
    /** A read of the head. */
    UNREAD,
    /** A commit. */
    READY,
    /** Another connection must let go of the head. */
    LOCKED,
    SERVED,
    FAILED
  }

  /** What can happen to a request. */
  sealed interface Event {}

  /** Its turn has come. {@code cached} is null if the lane does not know the head. */
  record Begun(@Nullable Known cached) implements Event {}

  record HeadRead(Head stored) implements Event {}

  /** A commit that would move the head to {@code next} is about to be sent. */
  record Sent(Head next) implements Event {}

  record Committed() implements Event {}

  /** The commit left this stream out, since its head has moved or it is quarantined. */
  record LeftOut() implements Event {}

  record FoundLocked(Throwable cause) implements Event {}

  record FoundFree() implements Event {}

  /** A read or a commit failed. The commit may have been stored all the same. */
  record Trouble(Throwable cause) implements Event {}

  RequestState next(Request request, Event event, long now) {
    boolean late = now >= request.deadline;
    return switch (event) {
      case Begun begun ->
          request.write == null || begun.cached == null
              ? new RequestState(Stage.UNREAD, begun.cached, null, null, 0)
              : plan(request.write, begun.cached);
      case HeadRead read -> afterRead(request, read.stored);
      case Sent sent -> new RequestState(Stage.READY, known, sent.next, null, 0);
      case Committed _ ->
          served(new Known(requireNonNull(attempted), requireNonNull(request.write).last()));
      case LeftOut _ when late ->
          failed(
              new StoreUnavailableException("The head of " + request.streamId + " keeps changing"));
      case FoundLocked locked ->
          late ? failed(locked.cause) : paused(Stage.LOCKED, locked.cause, now);
      case Trouble met ->
          late || !mayPass(met.cause) ? failed(met.cause) : paused(Stage.UNREAD, met.cause, now);
      default -> new RequestState(Stage.UNREAD, known, attempted, null, 0);
    };
  }

  private RequestState afterRead(Request request, Head stored) {
    Write write = request.write;
    if (write != null && attempted != null && attempted.last().equals(stored.last())) {
      // The commit went through, and only its answer was lost.
      return served(new Known(stored, write.last()));
    }
    long usedUpTo =
        known != null && known.head().last().equals(stored.last())
            ? known.usedUpTo()
            : stored.sequence();
    Known read = new Known(stored, Math.max(usedUpTo, request.snapshotSequence));
    return write == null ? served(read) : plan(write, read);
  }

  private RequestState plan(Write write, Known end) {
    long last = end.head().sequence();
    if (write.first() <= last || write.first() > end.usedUpTo() + 1) {
      return new RequestState(
          Stage.FAILED,
          end,
          null,
          new StreamConflictException(write.streamId(), write.first(), last),
          0);
    }
    return write.rows().isEmpty()
        ? served(new Known(end.head(), write.last()))
        : new RequestState(Stage.READY, end, attempted, null, 0);
  }

  private static RequestState served(Known end) {
    return new RequestState(Stage.SERVED, end, null, null, 0);
  }

  private RequestState paused(Stage then, Throwable cause, long now) {
    return new RequestState(then, known, attempted, cause, now + PAUSE_NANOS);
  }

  private RequestState failed(Throwable cause) {
    boolean unusable =
        cause instanceof DamagedStreamException || cause instanceof ErasedStreamException;
    return new RequestState(Stage.FAILED, unusable ? null : known, null, cause, 0);
  }

  static boolean mayPass(Throwable cause) {
    return cause instanceof StoreUnavailableException
        || (cause instanceof RefusedStatementException refused
            && refused.reason() != Reason.OTHER
            && refused.reason() != Reason.MISSING_TABLE);
  }

  boolean isSettled() {
    return stage == Stage.SERVED || stage == Stage.FAILED;
  }

  Head head() {
    return requireNonNull(known).head();
  }
}
