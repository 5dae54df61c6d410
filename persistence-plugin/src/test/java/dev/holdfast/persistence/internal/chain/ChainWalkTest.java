package dev.holdfast.persistence.internal.chain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.Payload;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChainWalkTest {
  private static final long ALL = Long.MAX_VALUE;

  private final Sealer sealer = Sealer.plain();
  private final List<EventRow> rows = chain("ours", 1, 2, 4, 5);
  private final Head head =
      Head.unborn("s").endingAt(rows.get(3).link(), 0, StreamStatus.NONE, sealer);
  private final List<Long> seen = new ArrayList<>();

  @Test
  void aChainThatSkipsRejectedNumbersIsWhole() {
    assertThat(walk(head, 1, ALL, ALL, rows).isFinished()).isTrue();
    assertThat(seen).containsExactly(1L, 2L, 4L, 5L);
  }

  @Test
  void anEventIsHeldUntilItsSuccessorVouchesForIt() {
    ChainWalk walk = walk(head, 1, 2, ALL, rows.subList(0, 2));
    assertThat(seen).containsExactly(1L);
    assertThat(walk.remaining()).isEqualTo(new EventTable.Range("s", 3, 5));

    walk.accept(rows.get(2));
    assertThat(seen).containsExactly(1L, 2L);
    assertThat(walk.isFinished()).isTrue();
  }

  @Test
  void noMissingRowLetsTheWalkFinish() {
    for (int lost = 0; lost < 3; lost++) {
      List<EventRow> rest = new ArrayList<>(rows);
      rest.remove(lost);
      assertThatThrownBy(() -> walk(head, 1, ALL, ALL, rest))
          .isInstanceOf(ChainWalk.Mismatch.class);
    }
    assertThat(walk(head, 1, ALL, ALL, rows.subList(0, 3)).isFinished()).isFalse();
  }

  @Test
  void aChangedRowIsNeverHandedOverEvenIfItIsSealedAgain() {
    for (int at = 0; at < rows.size(); at++) {
      EventRow changed = rows.get(at).withTags("changed");
      for (EventRow forged : List.of(changed, changed.sealedAfter(changed.previous(), sealer))) {
        List<EventRow> damaged = new ArrayList<>(rows);
        damaged.set(at, forged);
        seen.clear();
        assertThatThrownBy(() -> walk(head, 1, ALL, ALL, damaged))
            .isInstanceOf(ChainWalk.Mismatch.class);
        assertThat(seen).allMatch(sequence -> sequence < forged.sequence());
      }
    }
  }

  @Test
  void afterADeleteTheFirstRowMustFollowTheDeletedHash() {
    List<EventRow> rest = rows.subList(2, 4);
    walk(head.deletedUpTo(rows.get(1).link(), false, sealer), 1, ALL, ALL, rest);
    assertThat(seen).containsExactly(4L, 5L);

    Head foreign = head.deletedUpTo(chain("theirs", 1, 2).get(1).link(), false, sealer);
    assertThatThrownBy(() -> walk(foreign, 1, ALL, ALL, rest))
        .isInstanceOf(ChainWalk.Mismatch.class);
  }

  @Test
  void aWalkFromTheMiddleStopsAtItsLimitAndNoticesAMissingFirstRow() {
    assertThat(walk(head, 2, ALL, 1, rows.subList(1, 4)).isFinished()).isTrue();
    assertThat(seen).containsExactly(2L);
    assertThatThrownBy(() -> walk(head, 2, ALL, ALL, rows.subList(2, 4)))
        .isInstanceOf(ChainWalk.Mismatch.class);
  }

  private ChainWalk walk(Head end, long from, long to, long max, List<EventRow> offered) {
    ChainWalk walk = new ChainWalk(end, from, to, max, sealer, row -> seen.add(row.sequence()));
    offered.stream().takeWhile(row -> !walk.isFinished()).forEach(walk::accept);
    return walk;
  }

  private List<EventRow> chain(String writer, long... numbers) {
    List<EventRow> chain = new ArrayList<>();
    Link link = Link.ORIGIN;
    for (long number : numbers) {
      EventRow row =
          new EventRow(
                  0,
                  "s",
                  number,
                  false,
                  writer,
                  0,
                  "",
                  new Payload(1L, "", new byte[3]),
                  Payload.NONE,
                  null,
                  null)
              .sealedAfter(link, sealer);
      chain.add(row);
      link = row.link();
    }
    return chain;
  }
}
