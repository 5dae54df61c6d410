package dev.holdfast.persistence.internal.journal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.StreamConflictException;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.journal.HeadCache.Known;
import dev.holdfast.persistence.internal.ledger.GroupAppend;
import dev.holdfast.persistence.internal.ledger.GroupAppend.Append;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.repair.HeadAcceptance;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import dev.holdfast.persistence.internal.sql.RefusedStatementException.Reason;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Group commit for a share of the streams. Requests of one stream are served in order; those of
 * different streams share a transaction, and one's trouble never fails another.
 */
public final class Lane implements AutoCloseable {
  private static final int MAX_BATCH = 1024;
  private static final long MAX_BATCH_BYTES = 16 << 20;
  private static final long RETRY_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** After fewer writes than this, the next commit does not wait for more. */
  private static final int CROWD = 16;

  /** A commit of more writes than this costs no less for each. */
  private static final int FULL = 128;

  private static final long MAX_LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  /** How long a request keeps trying while the database is away, and how many may wait. */
  public record Limits(Duration timeout, int maxWaiting) {}

  private final Ledger ledger;
  private final Inspector inspector;
  private final Consumer<String> onChange;
  private final long timeoutNanos;
  private final Executor dispatcher;
  private final Answers answers = new Answers();
  private final HeadCache heads = new HeadCache();
  private final Batcher<Request> batcher;

  private final LockedStreams held;

  public Lane(Inspector inspector, Consumer<String> onChange, Limits limits, Executor dispatcher) {
    this.dispatcher = dispatcher;
    this.ledger = inspector.ledger();
    this.inspector = inspector;
    this.onChange = onChange;
    this.timeoutNanos = limits.timeout.toNanos();
    this.held = new LockedStreams(ledger.database(), timeoutNanos, this::submit);
    this.batcher =
        new Batcher<>(
            "holdfast-lane",
            limits.maxWaiting,
            MAX_BATCH,
            this::serve,
            (request, e) -> {
              if (request.isReminder && !isClosing()) {
                held.remind(request.streamId);
              } else if (!request.served) {
                request.answer.completeExceptionally(e);
              }
            });
  }

  CompletableFuture<Head> append(Write write, Executor answerOn) {
    Request request = new Request(write.streamId(), write, 0, answerOn);
    batcher.submitAsErrand(request);
    return request.answer;
  }

  /**
   * The stored head, after this stream's writes in flight. A recovering writer passes its
   * snapshot's number.
   */
  public CompletableFuture<Head> readHead(String streamId, long snapshotSequence) {
    Request request = new Request(streamId, null, snapshotSequence, dispatcher);
    batcher.submit(request);
    return request.answer;
  }

  /** The head that was last read or written. */
  public CompletableFuture<Head> knownHead(String streamId) {
    Known known = heads.get(streamId);
    return known != null ? completedFuture(known.head()) : readHead(streamId, 0);
  }

  private void submit(Request reminder) {
    batcher.submit(reminder);
  }

  private boolean isClosing() {
    return batcher.isClosing();
  }

  public boolean isQuiet() {
    return batcher.isQuiet();
  }

  private void serve(List<Request> batch) {
    long started = System.nanoTime();
    settle(batch);
    int writes = 0;
    for (Request request : batch) {
      writes += request.write == null ? 0 : 1;
    }
    if (writes >= CROWD) {
      // Under load a commit's fixed cost outweighs a short wait for the writers that it has
      // answered.
      batcher.await(
          Math.min(FULL, 2 * writes), Math.min(System.nanoTime() - started, MAX_LINGER_NANOS));
    }
  }

  private void settle(List<Request> batch) {
    List<Request> open = held.withoutHeld(held.release(batch));
    boolean interrupted = false;
    try {
      while (!open.isEmpty()) {
        // On a borrowed thread an interrupt is its owner's, and would fail every further round.
        interrupted |= Thread.interrupted();
        StoreException trouble = serveRound(firstOfEachStream(open));
        open = held.withoutHeld(stillOpen(open, trouble));
        if (trouble != null && !open.isEmpty()) {
          LockSupport.parkNanos(RETRY_PAUSE_NANOS);
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Gives the trouble that cut the round short, if any. */
  private @Nullable StoreException serveRound(List<Request> round) {
    try {
      readHeads(round);
      commit(prepare(round));
      return null;
    } catch (StoreException e) {
      return e;
    } finally {
      answers.send();
    }
  }

  private static List<Request> firstOfEachStream(List<Request> open) {
    List<Request> round = new ArrayList<>(open.size());
    Set<String> seen = new HashSet<>(open.size() * 2);
    long bytes = 0;
    for (int i = 0; i < open.size() && bytes < MAX_BATCH_BYTES; i++) {
      Request request = open.get(i);
      if (seen.add(request.streamId)) {
        round.add(request);
        bytes += request.write == null ? 0 : request.write.bytes();
      }
    }
    return round;
  }

  private List<Request> stillOpen(List<Request> requests, @Nullable StoreException trouble) {
    List<Request> open = new ArrayList<>();
    long now = System.nanoTime();
    for (Request request : requests) {
      if (request.isSettled()) {
        continue;
      }
      if (trouble != null
          && (now - request.submitted > timeoutNanos
              || batcher.isClosing()
              || !isPassing(trouble))) {
        request.answer.completeExceptionally(trouble);
      } else {
        open.add(request);
      }
    }
    return open;
  }

  private static boolean isPassing(StoreException trouble) {
    return trouble instanceof StoreUnavailableException
        || (trouble instanceof RefusedStatementException refused
            && (refused.reason() == Reason.CONTENDED || refused.reason() == Reason.UNREADABLE));
  }

  private void readHeads(List<Request> round) {
    List<Request> unsure = new ArrayList<>();
    for (Request request : round) {
      if (request.write == null || request.attempt != null || heads.get(request.streamId) == null) {
        unsure.add(request);
      }
    }
    if (unsure.isEmpty()) {
      return;
    }
    Function<String, Head> stored =
        inspector.usableHeads(unsure.stream().map(request -> request.streamId).toList());
    for (Request request : unsure) {
      try {
        learn(request, stored.apply(request.streamId));
      } catch (DamagedStreamException | ErasedStreamException e) {
        heads.remove(request.streamId);
        request.answer.completeExceptionally(e);
      }
    }
  }

  private void learn(Request request, Head stored) {
    Known known = heads.get(request.streamId);
    Append attempt = request.attempt;
    request.attempt = null;
    if (attempt != null && attempt.next().last().equals(stored.last())) {
      // The commit went through, and only its answer was lost.
      stored(request, stored);
      return;
    }
    if (known != null
        && known.head().last().joint(stored.last()) == Link.Joint.BROKEN
        && !HeadAcceptance.supersedes(ledger, known.head())) {
      inspector.refuseIfDamaged(request.streamId, known.head().last());
    }
    boolean unmoved = known != null && known.head().last().equals(stored.last());
    heads.put(
        new Known(
            stored,
            Math.max(
                unmoved ? requireNonNull(known).usedUpTo() : stored.sequence(),
                request.snapshotSequence)));
    if (request.write == null) {
      answer(request, stored);
    }
  }

  private List<Request> prepare(List<Request> round) {
    List<Request> ready = new ArrayList<>(round.size());
    for (Request request : round) {
      Write write = request.write;
      Known known = heads.get(request.streamId);
      if (write == null || known == null || request.isSettled()) {
        continue;
      }
      Head head = known.head();
      if (write.first() <= head.sequence() || write.first() > known.usedUpTo() + 1) {
        request.answer.completeExceptionally(
            new StreamConflictException(request.streamId, write.first(), head.sequence()));
      } else if (write.rows().isEmpty()) {
        stored(request, head);
      } else {
        request.attempt = write.sealAfter(head, ledger.sealer());
        ready.add(request);
      }
    }
    return ready;
  }

  private void commit(List<Request> requests) {
    if (requests.isEmpty()) {
      return;
    }
    List<Append> appends = new ArrayList<>(requests.size());
    requests.forEach(request -> appends.add(requireNonNull(request.attempt)));
    try {
      Set<String> lost = GroupAppend.commit(ledger.database(), appends);
      for (Request request : requests) {
        if (!lost.contains(request.streamId)) {
          stored(request, requireNonNull(request.attempt).next());
        } else if (System.nanoTime() - request.submitted > timeoutNanos) {
          request.answer.completeExceptionally(
              new StoreUnavailableException(
                  "The head of " + request.streamId + " keeps changing. Nothing was stored."));
        }
      }
    } catch (RefusedStatementException e) {
      Set<String> locked =
          e.reason() == Reason.CONTENDED && ledger.database().dialect().isServer()
              ? held.locked(requests)
              : Set.of();
      if (!locked.isEmpty()) {
        // The others go on in the next round.
        requests.stream()
            .filter(request -> locked.contains(request.streamId))
            .forEach(
                request -> {
                  if (System.nanoTime() - request.submitted >= timeoutNanos || isClosing()) {
                    request.answer.completeExceptionally(e);
                  } else {
                    held.hold(request.streamId);
                  }
                });
      } else if (requests.size() == 1) {
        refused(requests.get(0), e);
      } else {
        commit(requests.subList(0, requests.size() / 2));
        commit(requests.subList(requests.size() / 2, requests.size()));
      }
    }
  }

  /**
   * One stream's own statement failed. It is tried again in the next round unless it is answered
   * here.
   */
  private void refused(Request request, RefusedStatementException e) {
    if (e.reason() == Reason.DUPLICATE_KEY || e.reason() == Reason.UNREADABLE) {
      // A row lies past the head, or in a bad page: the supervisor's work.
      inspector.report(request.streamId, null);
      LockSupport.parkNanos(RETRY_PAUSE_NANOS);
    }
    if (e.reason() == Reason.OTHER
        || e.reason() == Reason.MISSING_TABLE
        || System.nanoTime() - request.submitted > timeoutNanos) {
      request.answer.completeExceptionally(e);
    }
  }

  private void stored(Request request, Head head) {
    heads.put(new Known(head, requireNonNull(request.write).last()));
    onChange.accept(request.streamId);
    answer(request, head);
  }

  private void answer(Request request, Head head) {
    request.served = true;
    answers.add(request.dispatcher, () -> request.answer.complete(head));
  }

  @Override
  public void close() {
    batcher.close();
    held.failAll(new StoreUnavailableException("The store is closed"));
  }
}
