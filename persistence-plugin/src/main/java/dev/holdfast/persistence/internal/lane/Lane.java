package dev.holdfast.persistence.internal.lane;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.concurrent.Threads;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.batch.Answers;
import dev.holdfast.persistence.internal.lane.HeadCache.Known;
import dev.holdfast.persistence.internal.lane.RequestState.Stage;
import dev.holdfast.persistence.internal.ledger.Head;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Group commit. The writes and head reads of one stream are served in order, and those of different
 * streams share a {@link Round}. This class adds only threads and a clock to the {@link LaneQueue}.
 */
public final class Lane implements AutoCloseable {
  /** An idle thread looks this often for a round that is overdue. */
  private static final long MAX_IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  /** How long a request keeps trying, how many may wait, and how many rounds run side by side. */
  public record Limits(Duration timeout, int maxWaiting, int maxRounds) {}

  private final Limits limits;
  private final Consumer<String> onChange;
  private final HeadCache heads = new HeadCache();
  private final Round round;
  private final List<Thread> threads;
  private final long origin = System.nanoTime();
  private final ReentrantLock lock = new ReentrantLock();
  private LaneQueue queue;

  /** The last to become idle is woken first, so that a light load stays on one thread. */
  private final Deque<Thread> idle = new ArrayDeque<>();

  private boolean waking;

  /** Added to the clock on closing, so that every request has one more try. */
  private volatile long skipped;

  public Lane(Inspector inspector, Consumer<String> onChange, Limits limits) {
    this(new LedgerLaneStore(inspector), onChange, limits);
  }

  Lane(LaneStore store, Consumer<String> onChange, Limits limits) {
    this.limits = limits;
    this.onChange = onChange;
    this.queue = new LaneQueue(heads, limits.maxRounds);
    this.round = new Round(store, this::now);
    ThreadFactory factory = Threads.named("holdfast-lane");
    this.threads =
        Stream.generate(() -> factory.newThread(this::work)).limit(limits.maxRounds).toList();
    threads.forEach(Thread::start);
  }

  /**
   * With no {@code answerOn}, the result completes on the lane's thread, which must not be kept.
   */
  public CompletableFuture<Head> append(Write write, @Nullable Executor answerOn) {
    return submit(new Request(write.streamId(), write, 0, deadline(), answerOn));
  }

  /**
   * The stored head, after this stream's writes in flight. A recovering writer passes its
   * snapshot's number.
   */
  public CompletableFuture<Head> readHead(
      String streamId, long snapshotSequence, Executor answerOn) {
    return submit(new Request(streamId, null, snapshotSequence, deadline(), answerOn));
  }

  /** The head that was last read or written. */
  public CompletableFuture<Head> knownHead(String streamId, Executor answerOn) {
    Known known = heads.get(streamId);
    return known != null ? completedFuture(known.head()) : readHead(streamId, 0, answerOn);
  }

  private CompletableFuture<Head> submit(Request request) {
    Thread sleeper;
    lock.lock();
    try {
      if (isClosing()) {
        return failedFuture(new StoreUnavailableException("The store is closed"));
      }
      if (queue.waiting() >= limits.maxWaiting) {
        return failedFuture(
            new StoreUnavailableException(
                "The store is overloaded: "
                    + queue.waiting()
                    + " requests are waiting. Nothing was stored."));
      }
      queue.add(request);
      sleeper = threadToWake();
    } finally {
      lock.unlock();
    }
    LockSupport.unpark(sleeper);
    return request.answer;
  }

  /** A thread that has been woken takes all that has come by then, so one is enough. */
  private @Nullable Thread threadToWake() {
    long now = now();
    if (waking || idle.isEmpty() || queue.dueAt(now) > now) {
      return null;
    }
    waking = true;
    return idle.pop();
  }

  /** A turn that fills the heap hits all threads, and must not end this one. */
  private void work() {
    List<Request> unanswered = List.of();
    Throwable trouble = null;
    while (true) {
      try {
        if (trouble != null) {
          startOver(unanswered, trouble);
          trouble = null;
        }
        LaneQueue.Batch batch = awaitBatch();
        if (batch == null) {
          return;
        }
        unanswered = batch.requests();
        round.run(unanswered);
        unanswered = finish(batch);
        answer(unanswered);
        unanswered = List.of();
      } catch (RuntimeException | Error e) {
        trouble = e;
        LockSupport.parkNanos(MAX_IDLE_NANOS);
      }
    }
  }

  private List<Request> finish(LaneQueue.Batch batch) {
    lock.lock();
    try {
      return batch.queue().finish(batch, now());
    } finally {
      lock.unlock();
    }
  }

  /** The queue may be half changed, so all its requests fail. Any of them may have been stored. */
  private void startOver(List<Request> unanswered, Throwable trouble) {
    List<Request> failed = new ArrayList<>(unanswered);
    lock.lock();
    try {
      failed.addAll(queue.unsettled());
      queue = new LaneQueue(heads, limits.maxRounds);
    } finally {
      lock.unlock();
    }
    failed.forEach(request -> request.answer.completeExceptionally(trouble));
    LoggerFactory.getLogger(Lane.class)
        .error("{} requests failed in the lane", failed.size(), trouble);
  }

  /** Null once the lane is closed and empty. */
  private LaneQueue.@Nullable Batch awaitBatch() {
    Thread self = Thread.currentThread();
    for (boolean slept = false; ; slept = true) {
      long nanos;
      lock.lock();
      try {
        if (slept && !idle.remove(self)) {
          waking = false;
        }
        if (isClosing() && queue.isEmpty()) {
          idle.forEach(LockSupport::unpark);
          return null;
        }
        long now = now();
        long due = queue.dueAt(now);
        if (due <= now) {
          return queue.start(now);
        }
        // A request that comes during a gathering wakes nobody, and so must be found at its end.
        nanos = Math.min(due, queue.endOfGathering(now)) - now;
        idle.push(self);
      } finally {
        lock.unlock();
      }
      LockSupport.parkNanos(Math.min(nanos, MAX_IDLE_NANOS));
    }
  }

  private void answer(List<Request> settled) {
    Answers answers = new Answers();
    for (Request request : settled) {
      if (request.write != null && request.state.stage() == Stage.SERVED) {
        onChange.accept(request.streamId);
      }
      if (request.answerOn == null) {
        request.answer();
      } else {
        answers.add(request.answerOn, request::answer);
      }
    }
    answers.send();
  }

  private long now() {
    return System.nanoTime() - origin + skipped;
  }

  private long deadline() {
    return now() + limits.timeout.toNanos();
  }

  private boolean isClosing() {
    return skipped > 0;
  }

  /** Lets what was submitted finish: an interrupt would close an H2 file. */
  @Override
  public void close() {
    skipped = limits.timeout.toNanos() + RequestState.PAUSE_NANOS;
    threads.forEach(LockSupport::unpark);
    threads.forEach(Threads::awaitEnd);
  }
}
