package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;

/** Damage for which no source has the original. */
class BeyondRepairTest {
  @TempDir Path folder;

  @OnEachBackend
  void onlyAnOperatorEndsAStreamAtItsLastIntactEvent(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder)) {
      rig.histories.append(List.of("gap", "healthy", "no-head", "no-tail"), 4, 100);
      rig.histories.snapshot("no-tail", 4, null);
      rig.faults.delete(Row.event("gap", 2), Row.head("no-head"), Row.event("no-tail", 4));
      assertThat(rig.repair())
          .extracting(Receipt::summary)
          .containsExactly("event 2: gap", "head: gap", "event 4: lost tail");
      rig.repair();
      assertThat(rig.receipts(null))
          .hasSize(3)
          .allMatch(receipt -> receipt.outcome() == Outcome.UNREPAIRED);

      assertThatThrownBy(() -> rig.store.acceptHead("gap", "ops"))
          .hasMessageContaining("event 2: gap");
      assertThatThrownBy(() -> rig.store.acceptHead("healthy", "ops"))
          .hasMessageContaining("not quarantined");
      assertThat(rig.store.acceptHead("no-head", "ops").source())
          .isEqualTo("ops accepted that it ends at event 4");
      assertThat(rig.store.acceptHead("no-tail", "ops").source())
          .isEqualTo("ops accepted that it ends at event 3");
      for (String id : List.of("no-head", "no-tail")) {
        rig.histories.append(id, 1);
        assertThat(rig.histories.readsBack(id)).isTrue();
      }
      assertThat(rig.damage()).extracting(Receipt::owner).containsExactly("gap");
    }
  }

  @OnEachBackend
  void aSnapshotHaltsItsStreamOnlyOnceItsEventsAreDeleted(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder)) {
      for (String id : List.of("critical", "regenerable")) {
        rig.histories.append(id, 4);
        rig.histories.snapshot(id, 3, null);
      }
      rig.histories.deleteEvents("critical", 3);
      rig.store.backup(folder.resolve("backup"), copied -> {});
      Map<Row, Sealed> original = rig.image("critical");
      Fault.wreckSeal(rig.faults, Row.snapshot("critical", 3));
      Fault.wreckSeal(rig.faults, Row.snapshot("regenerable", 3));

      assertThat(rig.store.loadSnapshot("regenerable", 9, bytes -> bytes)).isEmpty();
      assertThatThrownBy(() -> rig.store.loadSnapshot("critical", 9, bytes -> bytes))
          .isInstanceOf(DamagedStreamException.class);
      assertThat(rig.repair())
          .extracting(receipt -> receipt.region().regionClass() + " " + receipt.outcome())
          .containsExactlyInAnyOrder("CRITICAL UNREPAIRED", "REGENERABLE SET_ASIDE");
      assertThat(rig.quarantined()).containsExactly("critical");
      rig.store.repair("critical", StoreLocation.of(folder.resolve("backup")));
      assertThat(rig.image("critical")).isEqualTo(original);
      rig.assertWhole();
    }
  }
}
