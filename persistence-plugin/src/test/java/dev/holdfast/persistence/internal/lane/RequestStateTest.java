package dev.holdfast.persistence.internal.lane;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.internal.ledger.Head;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The table of a write's transitions, row by row. */
class RequestStateTest {
  private static final long DEADLINE = 1_000;
  private static final Sealer SEALER = Sealer.plain();
  private static final Head EMPTY = Head.unborn("s");
  private static final Write WRITE = write(1, 1);
  private static final Head OURS = WRITE.sealAfter(EMPTY, SEALER).next();
  private static final Head THEIRS = write(1, 2).sealAfter(EMPTY, SEALER).next();

  private static final Map<String, RequestState.Event> EVENTS =
      Map.ofEntries(
          Map.entry("uncached", new RequestState.Begun(null)),
          Map.entry("cached", new RequestState.Begun(new HeadCache.Known(EMPTY, 0))),
          Map.entry("unmoved", new RequestState.HeadRead(EMPTY)),
          Map.entry("ours", new RequestState.HeadRead(OURS)),
          Map.entry("theirs", new RequestState.HeadRead(THEIRS)),
          Map.entry("sent", new RequestState.Sent(OURS)),
          Map.entry("committed", new RequestState.Committed()),
          Map.entry("left-out", new RequestState.LeftOut()),
          Map.entry("locked", new RequestState.FoundLocked(new StoreUnavailableException("away"))),
          Map.entry("free", new RequestState.FoundFree()),
          Map.entry("away", new RequestState.Trouble(new StoreUnavailableException("away"))),
          Map.entry(
              "damaged", new RequestState.Trouble(new DamagedStreamException("s", "a flip"))));

  private static Write write(long sequence, int content) {
    return SimulatedLane.write("s", sequence, 0, new byte[content], null);
  }

  @ParameterizedTest
  @CsvSource({
    "uncached, UNREAD, false",
    "uncached unmoved, READY, false",
    "uncached theirs, FAILED, false",
    "uncached ours, FAILED, false",
    "uncached damaged, FAILED, false",
    "cached, READY, false",
    "cached sent committed, SERVED, false",
    "cached sent left-out, UNREAD, false",
    "cached sent left-out theirs, FAILED, false",
    "cached sent late left-out, FAILED, false",
    "cached sent away, UNREAD, true",
    "cached sent late away, FAILED, false",
    "cached sent away ours, SERVED, false",
    "cached sent away late ours, SERVED, false",
    "cached sent away away ours, SERVED, false",
    "cached sent away unmoved, READY, false",
    "cached sent away unmoved sent left-out ours, SERVED, false",
    "cached sent locked, LOCKED, true",
    "cached sent locked late locked, FAILED, false",
    "cached sent locked free, UNREAD, false",
    // The lock was that of its own first commit, whose answer was lost.
    "cached sent away unmoved sent locked free ours, SERVED, false"
  })
  void eventsLeadToAStage(String events, RequestState.Stage stage, boolean paused) {
    Request request = new Request("s", WRITE, 0, DEADLINE, null);
    long now = 0;
    for (String event : events.split(" ", -1)) {
      if (event.equals("late")) {
        now = DEADLINE;
      } else {
        request.apply(EVENTS.get(event), now);
      }
    }
    assertThat(request.state.stage()).isEqualTo(stage);
    assertThat(request.state.notBefore() > now).isEqualTo(paused);
  }
}
