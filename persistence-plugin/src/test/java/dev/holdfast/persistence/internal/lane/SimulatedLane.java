package dev.holdfast.persistence.internal.lane;

import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.Payload;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;

/** The lane's own queue and rounds, with virtual time in place of its threads. */
public final class SimulatedLane {
  private final LaneQueue queue = new LaneQueue(new HeadCache(), 2);
  private final Round round;
  private final LongSupplier clock;
  private final BiConsumer<Long, Runnable> after;
  private final LongSupplier halfRound;
  private final long timeout;
  private long nextLook = Pacing.NEVER;

  /** Times are nanoseconds. {@code halfRound} gives the way to the database, and the way back. */
  public SimulatedLane(
      MemoryDatabase database,
      LongSupplier clock,
      BiConsumer<Long, Runnable> after,
      LongSupplier halfRound,
      long timeout) {
    this.round = new Round(database, clock);
    this.clock = clock;
    this.after = after;
    this.halfRound = halfRound;
    this.timeout = timeout;
  }

  public CompletableFuture<Head> append(
      String streamId, long sequence, byte[] payload, StreamStatus status) {
    return submit(
        streamId, write(streamId, sequence, clock.getAsLong() / 1_000_000, payload, status));
  }

  static Write write(
      String streamId, long sequence, long millis, byte[] payload, StreamStatus status) {
    EventRow row =
        new EventRow(
            0,
            streamId,
            sequence,
            false,
            "",
            millis,
            "",
            new Payload(0L, "", payload),
            Payload.NONE,
            null,
            null);
    return new Write(streamId, sequence, sequence, List.of(row), status);
  }

  public CompletableFuture<Head> readHead(String streamId) {
    return submit(streamId, null);
  }

  private CompletableFuture<Head> submit(String streamId, Write write) {
    Request request = new Request(streamId, write, 0, clock.getAsLong() + timeout, null);
    queue.add(request);
    look();
    return request.answer;
  }

  private void look() {
    long now = clock.getAsLong();
    long due = queue.dueAt(now);
    if (due <= now) {
      LaneQueue.Batch batch = queue.start(now);
      after.accept(halfRound.getAsLong(), () -> run(batch));
      look();
    } else if (due < nextLook) {
      nextLook = due;
      after.accept(
          due - now,
          () -> {
            nextLook = Pacing.NEVER;
            look();
          });
    }
  }

  private void run(LaneQueue.Batch batch) {
    round.run(batch.requests());
    after.accept(
        halfRound.getAsLong(),
        () -> {
          queue.finish(batch, clock.getAsLong()).forEach(Request::answer);
          look();
        });
  }
}
