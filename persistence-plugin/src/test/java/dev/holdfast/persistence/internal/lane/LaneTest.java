package dev.holdfast.persistence.internal.lane;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.internal.ledger.Head;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class LaneTest {
  private static Write write(long sequence) {
    return SimulatedLane.write("s", sequence, 0, new byte[1], null);
  }

  @Test
  void anErrorOnItsThreadFailsWhatWaitsAndTheLaneGoesOn() {
    CompletableFuture<Boolean> queued = new CompletableFuture<>();
    AtomicBoolean once = new AtomicBoolean(true);
    Consumer<String> fillsTheHeap =
        stream -> {
          if (queued.join() && once.getAndSet(false)) {
            throw new OutOfMemoryError("on purpose");
          }
        };
    try (Lane lane =
        new Lane(
            new MemoryDatabase(), fillsTheHeap, new Lane.Limits(Duration.ofSeconds(20), 10, 1))) {
      List<CompletableFuture<Head>> writes =
          List.of(
              lane.append(write(1), null),
              lane.append(write(2), null),
              lane.append(write(3), null));
      queued.complete(true);
      writes.forEach(
          write -> assertThatThrownBy(write::join).hasCauseInstanceOf(OutOfMemoryError.class));
      assertThat(lane.readHead("s", 0, Runnable::run).join().sequence()).isEqualTo(1);
      assertThat(lane.append(write(2), null).join().sequence()).isEqualTo(2);
    }
  }
}
