package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;

/** Records rewritten with fresh seals, by someone who can write to the database but has no key. */
class ForgeryTest {
  private static final String KEY = "a key for these tests only";
  @TempDir Path folder;

  @OnEachBackend
  void oneResealedEventBreaksTheChainAndTheMirrorMendsIt(Backend backend) {
    try (StoreFixture rig = StoreFixture.mirrored(backend, folder)) {
      rig.histories.append("a", 4);
      rig.syncMirror();
      for (int sequence : List.of(1, 2, 4)) {
        forge(rig, sequence, sequence, false);
        assertThat(rig.histories.readsBack("a")).isFalse();
        assertThat(rig.repair())
            .extracting(Receipt::summary)
            .containsExactly("event " + sequence + ": broken chain");
        assertThat(rig.histories.readsBack("a")).isTrue();
      }
    }
  }

  @OnEachBackend
  void aWholeForgedHistoryPassesWithNeitherKeyNorMirror(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder)) {
      rig.histories.append("a", 4);
      forge(rig, 2, 4, true);
      assertThat(rig.damage()).isEmpty();
    }
  }

  @OnEachBackend
  void aMirrorExposesAWholeForgedHistory(Backend backend) {
    try (StoreFixture rig = StoreFixture.mirrored(backend, folder)) {
      rig.histories.append("a", 4);
      rig.syncMirror();
      forge(rig, 2, 4, true);
      assertThat(rig.repair()).extracting(Receipt::outcome).containsExactly(Outcome.UNREPAIRED);
      assertThat(rig.histories.readsBack("a")).isFalse();
    }
  }

  @OnEachBackend
  void aKeyExposesAWholeForgedHistoryAndStillLetsFlipsBeRepaired(Backend backend) {
    try (StoreFixture rig =
        new StoreFixture(backend.create(folder).settings().withSigningKey(KEY))) {
      rig.histories.append(List.of("a", "flipped"), 4, 100);
      forge(rig, 2, 4, true);
      rig.faults.flip(Row.event("flipped", 2), "event_payload", 5, 5);
      assertThat(rig.histories.readsBack("a")).isFalse();
      rig.repair();
      assertThat(rig.quarantined()).containsExactly("a");
      assertThat(rig.histories.readsBack("flipped")).isTrue();
    }
  }

  private static void forge(StoreFixture rig, long first, long last, boolean headToo) {
    Map<Row, Sealed> before = rig.image("a");
    Head head = rig.head("a");
    rig.store
        .ledger()
        .database()
        .change(sql -> {
          Link previous = EventTable.find(sql, "a", first).orElseThrow().previous();
          for (long sequence = first; sequence <= last; sequence++) {
            EventRow forged =
                EventTable.find(sql, "a", sequence)
                    .orElseThrow()
                    .withPayloads(new Payload(4L, "", new byte[] {1}), Payload.NONE)
                    .sealedAfter(previous, Sealer.plain());
            EventTable.delete(sql, new EventTable.Range("a", sequence, sequence));
            EventTable.insertRestored(sql, forged);
            previous = forged.link();
          }
          if (headToo) {
            HeadTable.put(sql, head.endingAt(previous, 1, StreamStatus.NONE, Sealer.plain()));
          }
        });
    assertThat(rig.image("a")).isNotEqualTo(before);
  }
}
