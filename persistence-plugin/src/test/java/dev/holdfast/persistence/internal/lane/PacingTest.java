package dev.holdfast.persistence.internal.lane;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.ledger.GroupAppend;
import dev.holdfast.persistence.testing.VirtualTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How a lane shares its flushes, on virtual time. */
class PacingTest {
  private static final long MICRO = 1_000;
  private static final long FLUSH = 1_000 * MICRO;

  private final VirtualTime time = new VirtualTime();
  private final List<Integer> commits = new ArrayList<>();
  private final SimulatedLane lane =
      new SimulatedLane(
          new MemoryDatabase() {
            @Override
            public Set<String> commit(List<GroupAppend.Append> appends) {
              commits.add(appends.size());
              return super.commit(appends);
            }
          },
          time::now,
          time::after,
          () -> FLUSH / 2,
          20_000 * FLUSH);

  private void keepWriting(String stream, long sequence, long pause) {
    var _ =
        lane.append(stream, sequence, new byte[1], StreamStatus.NONE)
            .thenRun(() -> time.after(pause, () -> keepWriting(stream, sequence + 1, pause)));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 4, 16, 64})
  void writersThatComeStraightBackShareEveryFlush(int writers) {
    IntStream.range(0, writers)
        .forEach(writer ->
            time.after(
                writer * 170L * MICRO, () -> keepWriting("s" + writer, 1, (50 + writer) * MICRO)));
    time.runUntil(() -> commits.size() == 100, Long.MAX_VALUE);
    assertThat(commits.subList(50, 100)).containsOnly(writers);
  }

  @Test
  void aLoneWriterNeverWaits() {
    keepWriting("s", 1, 50 * MICRO);
    time.runUntil(() -> commits.size() == 101, Long.MAX_VALUE);
    assertThat(time.now()).isEqualTo(100 * (FLUSH + 50 * MICRO) + FLUSH / 2);
  }

  @Test
  void aGatheringEndsAfterHalfARound() {
    Pacing pacing = Pacing.idle(2).started(0).finished(FLUSH, 3, 1, FLUSH);
    assertThat(pacing.phase(FLUSH)).isEqualTo(Pacing.Phase.GATHERING);
    assertThat(pacing.dueAt(3, FLUSH)).isEqualTo(FLUSH + FLUSH / 2);
    assertThat(pacing.dueAt(4, FLUSH)).isEqualTo(FLUSH);
    assertThat(pacing.phase(FLUSH + FLUSH / 2)).isEqualTo(Pacing.Phase.IDLE);
  }

  @Test
  void aSecondRoundIsForACrowdOrBesideOneThatIsOverdue() {
    Pacing busy = Pacing.idle(2).started(0);
    assertThat(busy.dueAt(79, 1)).isEqualTo(10 * FLUSH);
    assertThat(busy.dueAt(80, 1)).isEqualTo(1);
    assertThat(busy.started(1).dueAt(1000, 2)).isEqualTo(Pacing.NEVER);
  }
}
