package dev.holdfast.faults.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;

/** Rows whose key is damaged, or that have changed places. */
class MisplacedRowsTest {
  @TempDir Path folder;

  @OnEachBackend
  void aDamagedKeyHaltsOnlyTheTrueOwner(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder)) {
      rig.histories.append("order-1", 5);
      rig.histories.append("order-0", 2);
      Map<Row, Sealed> original = rig.image("order-1");
      List<Runnable> damages =
          List.of(
              () -> rig.faults.flip(Row.event("order-1", 4), "persistence_id", 6, 0),
              () -> rig.faults.flip(Row.event("order-1", 5), "persistence_id", 6, 0),
              () ->
                  rig.faults.change(
                      Row.event("order-1", 1),
                      "persistence_id",
                      id -> "quite another name".getBytes(UTF_8)),
              () -> rig.faults.flip(Row.event("order-1", 3), "sequence_number", 0, 7),
              () -> rig.faults.flip(Row.head("order-1"), "persistence_id", 6, 1),
              () ->
                  rig.faults.change(
                      Row.head("order-1"),
                      "persistence_id",
                      id -> "quite another name".getBytes(UTF_8)));
      for (Runnable damage : damages) {
        damage.run();
        assertThat(rig.damage()).extracting(Receipt::owner).containsExactly("order-1");
        assertThat(rig.histories.readsBack("order-1")).isFalse();
        rig.store.inspector().report("order-0", null);
        assertThat(rig.histories.readsBack("order-0")).isTrue();
        assertThat(rig.quarantined()).containsExactly("order-1");
        assertThat(rig.repair()).extracting(Receipt::outcome).containsExactly(Outcome.REPAIRED);
        assertThat(rig.image("order-1")).isEqualTo(original);
        rig.assertWhole();
      }
    }
  }

  @OnEachBackend
  void swappedEventsReturnToTheirPlacesInTheOrderOfQueries(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (StoreFixture rig = new StoreFixture(database.settings())) {
      rig.histories.append(List.of("first", "second"), 4, 100);
      String order = "SELECT ordering FROM event_journal ORDER BY persistence_id, sequence_number";
      List<Long> orderings = database.query(Long.class, order);
      for (Row other :
          List.of(
              Row.event("first", 3),
              Row.event("second", 1),
              Row.event("second", 2),
              Row.event("second", 4))) {
        rig.faults.swap(Row.event("first", 2), other);
        assertThat(rig.histories.readsBack("first")).isFalse();
        assertThat(rig.store.repair("first", null))
            .as("%s", other)
            .extracting(Receipt::outcome)
            .containsExactly(Outcome.REPAIRED, Outcome.REPAIRED);
        rig.assertWhole();
        assertThat(rig.histories.readsBack("first") && rig.histories.readsBack("second")).isTrue();
        assertThat(database.query(Long.class, order)).isEqualTo(orderings);
      }
    }
  }

  @OnEachBackend
  void swappedHeadsReturnToTheirStreams(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder)) {
      rig.histories.append("short", 2);
      rig.histories.append("longer", 5);

      rig.faults.swap(Row.head("short"), Row.head("longer"));
      assertThat(rig.histories.readsBack("short") || rig.histories.readsBack("longer")).isFalse();
      rig.repair();
      rig.assertWhole();
      assertThat(rig.histories.readsBack("short") && rig.histories.readsBack("longer")).isTrue();
    }
  }

  @OnEachBackend
  void aCriticalSnapshotUnderAnotherIdReleasesItsOwner(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder)) {
      rig.histories.append("a", 4);
      rig.histories.snapshot("a", 3, null);
      rig.histories.deleteEvents("a", 3);
      Map<Row, Sealed> original = rig.image("a");
      rig.faults.flip(Row.snapshot("a", 3), "persistence_id", 0, 1);
      assertThatThrownBy(() -> rig.store.loadSnapshot("a", 9, bytes -> bytes))
          .isInstanceOf(DamagedStreamException.class);
      assertThat(rig.repair()).extracting(Receipt::outcome).containsExactly(Outcome.REPAIRED);
      assertThat(rig.image("a")).isEqualTo(original);
      rig.assertWhole();
    }
  }

  @OnEachBackend
  void straysOfAnErasedStreamDoNotBringItBack(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder)) {
      rig.histories.append("a", 4);
      rig.histories.snapshot("a", 3, null);
      rig.faults.flip(Row.head("a"), "persistence_id", 0, 1);
      rig.faults.flip(Row.event("a", 2), "persistence_id", 0, 2);
      rig.faults.flip(Row.snapshot("a", 3), "persistence_id", 0, 3);
      rig.store.erase("a");
      Map<Row, Sealed> tombstone = rig.image("a");
      rig.repair();
      assertThat(rig.receipts("a"))
          .hasSize(3)
          .allMatch(
              receipt -> receipt.outcome() == Outcome.SET_ASIDE && receipt.evidence().size() == 0);
      assertThat(rig.image("a")).isEqualTo(tombstone);
      rig.assertWhole();
    }
  }

  @OnEachBackend
  void theTagIndexIsDerivedAgainWithoutHalting(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (StoreFixture rig = new StoreFixture(database.settings())) {
      rig.histories.append("a", 4);
      String tagged = "SELECT event_id FROM event_tag WHERE tag = ? ORDER BY event_id";
      List<Long> even = database.query(Long.class, tagged, "even");
      assertThat(database.update("DELETE FROM event_tag WHERE event_id = ?", even.get(0))).isOne();
      assertThat(database.update("UPDATE event_tag SET tag = ?", "evem")).isOne();
      assertThat(rig.damage())
          .extracting(Receipt::summary)
          .hasSize(2)
          .allMatch(summary -> summary.startsWith("tags"));
      assertThat(rig.histories.readsBack("a")).isTrue();
      assertThat(rig.repair())
          .extracting(Receipt::outcome)
          .containsExactly(Outcome.REDERIVED, Outcome.REDERIVED);
      assertThat(database.query(Long.class, tagged, "even")).isEqualTo(even);
      rig.assertWhole();
    }
  }
}
