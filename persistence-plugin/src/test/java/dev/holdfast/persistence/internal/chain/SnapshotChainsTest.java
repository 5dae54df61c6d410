package dev.holdfast.persistence.internal.chain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.internal.ledger.Head;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SnapshotChainsTest {
  private final SnapshotChains chains =
      of(snapshot(1, null), snapshot(2, 1L), snapshot(5, null), snapshot(6, 5L), snapshot(7, 6L));

  @Test
  void aChainRunsFromItsBaseAndRetentionKeepsAllOfIt() {
    assertThat(chains.chain(7)).containsExactly(5L, 6L, 7L);
    assertThat(chains.chain(3)).isEmpty();
    assertThat(chains.withAncestors(Set.of(2L, 6L))).containsExactlyInAnyOrder(1L, 2L, 5L, 6L);
  }

  @Test
  void aBadSnapshotTakesWhatBuildsOnItAlong() {
    assertThat(chains.newest(info -> true, Set.of())).contains(7L);
    assertThat(chains.newest(info -> true, Set.of(6L))).contains(5L);
    assertThat(chains.newest(info -> true, Set.of(5L))).contains(2L);
    assertThat(chains.newest(info -> info.sequence() < 5, Set.of(1L))).isEmpty();
  }

  @Test
  void missingAndCircularParentsMakeNoChain() {
    SnapshotChains broken = of(snapshot(2, 1L), snapshot(3, 4L), snapshot(4, 3L), snapshot(5, 5L));

    assertThat(List.of(2L, 3L, 4L, 5L)).allMatch(sequence -> broken.chain(sequence).isEmpty());
    assertThat(broken.usable(Set.of())).isEmpty();
    assertThat(broken.isComplete(Head.unborn("s"))).isFalse();
  }

  @Test
  void deletedEventsNeedASnapshotAtOrPastThem() {
    Head head = Head.unborn("s").deletedUpTo(new Link(6, Hash.ZERO), true, Sealer.plain());

    assertThat(chains.isComplete(head)).isTrue();
    assertThat(chains.covers(head, Set.of(7L))).isTrue();
    assertThat(chains.covers(head, Set.of(6L))).isFalse();
  }

  private static SnapshotChains of(SnapshotInfo... index) {
    return new SnapshotChains(List.of(index));
  }

  private static SnapshotInfo snapshot(long sequence, Long parent) {
    return new SnapshotInfo(sequence, parent, Instant.EPOCH, 1);
  }
}
