package dev.holdfast.session.internal.fold;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.Result;
import dev.holdfast.session.internal.state.Keys;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class FilingTest {
  private final Map<Long, List<Entry>> filings = new HashMap<>();
  private SessionState state = SessionState.EMPTY;
  private int reads;

  private void store(Entry... entries) {
    state = Fold.apply(state, List.of(entries));
  }

  private void turn(String requestId) {
    store(new Entry.TurnStarted(state.turns() + 1, requestId, Json.ofNull(), 0, 1L, null, null));
    store(new Entry.TurnEnded(Result.of(Json.ofNull()), List.of(), state.values().digest(), null));
  }

  private void file() {
    for (Optional<Entry.Filed> due = Filing.due(state); due.isPresent(); due = Filing.due(state)) {
      store(due.get());
      filings.put(state.sequence(), List.of(due.get()));
    }
  }

  private Optional<Long> find(String key) {
    return Filing.find(
            state,
            key,
            sequence -> {
              reads++;
              return filings.get(sequence);
            })
        .map(Filing::recordIn);
  }

  @Test
  @Tag("long")
  void theBooksStayBoundedAndEveryOldIdIsFound() {
    Map<Long, Long> ends = new HashMap<>();
    long largest = 0;
    // Enough for the indexes to be filed in their turn.
    for (long turn = 1; turn <= (Filing.MAX_INDEXES + 10) * Filing.PAGE_CHUNKS / 2; turn++) {
      turn("r" + turn);
      ends.put(turn, state.sequence());
      if (turn % 512 == 0) {
        file();
        largest = Math.max(largest, state.books().bytes());
      }
    }
    assertThat(state.books().bytes()).isLessThan(largest / 4);
    assertThat(largest).isLessThan(320_000);
    for (long turn = 1; turn <= state.turns(); turn += 211) {
      assertThat(find(Keys.request("r" + turn))).contains(ends.get(turn));
      assertThat(find(Keys.turn(turn))).contains(ends.get(turn));
      assertThat(find(Keys.request("new" + turn))).isEmpty();
    }
  }

  @Test
  void aNewIdSeldomNeedsARead() {
    LongStream.range(0, 5_000).forEach(turn -> turn("r" + turn));
    file();
    assertThat(Filing.count(state)).isEqualTo(9);
    IntStream.range(0, 1_000).forEach(id -> assertThat(find(Keys.request("new" + id))).isEmpty());
    assertThat(reads).isLessThan(10);
  }

  @Test
  void theLastTurnIsNeverFiledSinceItMayBeResumed() {
    turn("last");
    IntStream.range(0, 3_000).forEach(note -> store(new Entry.Noted("n" + note, "ops", "looked")));
    file();
    assertThat(state.chunk(Keys.action("n0"))).isNull();
    assertThat(find(Keys.action("n0"))).contains(3L);
    assertThat(state.chunk(Keys.request("last"))).isNotNull();
    assertThat(state.chunk(Keys.turn(1))).isNotNull();
  }
}
