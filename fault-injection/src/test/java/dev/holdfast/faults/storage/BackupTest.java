package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.BackupReport;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupTest {
  @TempDir Path folder;

  @OnEachBackend
  void aBackupIsAStoreOfItsOwnAndASourceOfRepairs(Backend backend) throws IOException {
    try (StoreFixture rig = StoreFixture.alone(backend, folder.resolve("stores"))) {
      rig.histories.append(Histories.ids(300), 2, 100);
      rig.histories.append("a", 4);
      rig.histories.snapshot("a", 3, null);
      Path target = folder.resolve("backups/monday");
      assertThat(rig.store.backup(target, copied -> {}))
          .isEqualTo(new BackupReport(301, 604, 1, List.of()));
      try (Stream<Path> files = Files.list(target.getParent())) {
        assertThat(files).containsExactly(target);
      }
      assertThatThrownBy(() -> rig.store.backup(target, copied -> {}))
          .hasMessageContaining("exists already");

      rig.histories.append("a", 2);
      rig.faults.delete(Row.event("a", 2), Row.event("a", 3), Row.head("stream-00007"));
      assertThat(rig.repair()).extracting(Receipt::outcome).containsOnly(Outcome.UNREPAIRED);
      assertThat(rig.store.repair(StoreLocation.of(target), checked -> {}))
          .hasSize(2)
          .allMatch(receipt ->
              receipt.outcome() == Outcome.REPAIRED && receipt.source().startsWith("backup"));
      assertThat(rig.histories.readsBack("a")).isTrue();
      rig.assertWhole();

      try (StoreFixture restored = new StoreFixture(StoreSettings.at(StoreLocation.of(target)))) {
        assertThat(restored.store.id()).isEqualTo(rig.store.id());
        assertThat(rig.histories.readsBack(restored.store, "stream-00299")).isTrue();
        restored.histories.append("new", 2);
        restored.assertWhole();
      }
    }
  }

  @OnEachBackend
  void aBackupIsOfOneMomentAndLeavesNothingIfItFails(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder.resolve("stores"))) {
      rig.histories.append(Histories.ids(300), 1, 100);
      assertThat(
              rig.store
                  .backup(folder.resolve("live"), copied -> rig.histories.append("stream-00299", 1))
                  .events())
          .isEqualTo(300);
      Path failed = folder.resolve("failed/backup");
      assertThatThrownBy(() ->
              rig.store.backup(
                  failed,
                  copied -> {
                    throw new IllegalStateException("stopped");
                  }))
          .hasMessage("stopped");
      assertThat(failed.getParent()).isEmptyDirectory();
    }
  }

  @OnEachBackend
  void damageThatNobodyHadNoticedIsNamedAndStaysQuarantinedInTheBackup(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder)) {
      rig.histories.append(List.of("flipped", "headless", "healthy", "stale-head"), 3, 100);
      Head earlier = rig.head("stale-head");
      rig.histories.append("stale-head", 1);
      rig.store.ledger().database().change(sql -> HeadTable.put(sql, earlier));
      rig.faults.flip(Row.event("flipped", 2), "event_payload", 0, 0);
      rig.faults.delete(Row.head("headless"));
      Path target = folder.resolve("backup");
      assertThat(rig.store.backup(target, copied -> {}).damaged())
          .containsExactlyInAnyOrder("flipped", "headless", "stale-head");
      try (StoreFixture restored = new StoreFixture(StoreSettings.at(StoreLocation.of(target)))) {
        restored.repair();
        assertThat(restored.quarantined()).containsExactly("flipped", "headless", "stale-head");
        assertThat(rig.histories.readsBack(restored.store, "healthy")).isTrue();
      }
    }
  }

  @OnEachBackend
  void aBackupNeverBringsBackAnErasedStream(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder)) {
      rig.histories.append("a", 3);
      rig.store.backup(folder.resolve("backup"), copied -> {});
      StoreLocation backup = StoreLocation.of(folder.resolve("backup"));
      rig.faults.flip(Row.event("a", 2), "event_payload", 0, 0);
      assertThat(rig.repair().get(0).evidence().size()).isPositive();
      rig.store.erase("a");
      assertThat(rig.receipts("a"))
          .singleElement()
          .matches(receipt -> receipt.evidence().size() == 0);
      assertThat(rig.store.repair(backup, checked -> {})).isEmpty();
      assertThatThrownBy(() -> rig.histories.readsBack("a"))
          .isInstanceOf(ErasedStreamException.class);

      Fault.wreckSeal(rig.faults, Row.head("a"));
      assertThat(rig.store.repair(backup, checked -> {}))
          .extracting(Receipt::outcome)
          .containsOnly(Outcome.UNREPAIRED);
      assertThat(rig.image("a")).containsOnlyKeys(Row.head("a"));
    }
  }

  @Test
  void anotherStoresBackupIsRefused() {
    try (StoreFixture rig = StoreFixture.alone(Backend.H2, folder);
        StoreFixture other = StoreFixture.alone(Backend.H2, folder)) {
      other.store.backup(folder.resolve("backup"), copied -> {});
      assertThatThrownBy(
              () -> rig.store.repair(StoreLocation.of(folder.resolve("backup")), checked -> {}))
          .isInstanceOf(StoreSetupException.class)
          .hasMessageContaining("belongs to store");
    }
  }
}
