package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;

class MirrorTest {
  @TempDir Path folder;

  @OnEachBackend
  void aStreamThatWasLostWholeIsNoticedAndRestored(Backend backend) {
    try (StoreFixture rig = StoreFixture.mirrored(backend, folder)) {
      rig.histories.append("a", 3);
      rig.histories.snapshot("a", 2, null);
      rig.histories.deleteEvents("a", 2);
      rig.syncMirror();
      Map<Row, Sealed> original = rig.image("a");
      rig.faults.delete(original.keySet().toArray(Row[]::new));
      assertThat(rig.damage()).extracting(Receipt::kind).containsExactly(DamageKind.ROLLBACK);

      rig.store.mirror().comparison().reconcile();
      rig.syncMirror();
      assertThat(rig.quarantined()).containsExactly("a");
      assertThat(Histories.image(rig.mirror(), "a")).isEqualTo(original);
      assertThat(rig.repair()).extracting(Receipt::outcome).containsOnly(Outcome.REPAIRED);
      assertThat(rig.image("a")).isEqualTo(original);
      rig.assertWhole();
    }
  }

  @OnEachBackend
  void aRollbackIsSeenOnlyByTheMirrorWhichUndoesIt(Backend backend) {
    try (StoreFixture rig = StoreFixture.mirrored(backend, folder)) {
      rig.histories.append("a", 3);
      Head earlier = rig.head("a");
      rig.histories.append("a", 2500);
      rig.syncMirror();
      Histories.rollBack(rig.store.ledger(), earlier);
      assertThat(rig.store.inspector().explain("a", null)).isEmpty();
      assertThat(rig.damage())
          .extracting(Receipt::summary)
          .containsExactly("head 4 to 2503: rollback");
      assertThat(rig.store.verify("a"))
          .extracting(Receipt::kind)
          .containsExactly(DamageKind.ROLLBACK);
      rig.repair();
      assertThat(rig.histories.readsBack("a")).isTrue();
      rig.assertWhole();
    }
  }

  @OnEachBackend
  void historiesThatPartedAfterARollbackWaitForAnOperator(Backend backend) {
    try (StoreFixture rig = StoreFixture.mirrored(backend, folder)) {
      rig.histories.append("a", 3);
      Head earlier = rig.head("a");
      rig.histories.append("a", 2);
      rig.syncMirror();
      Map<Row, Sealed> mirrored = rig.image("a");
      Histories.rollBack(rig.store.ledger(), earlier);
      rig.histories.append("a", 4);
      Map<Row, Sealed> parted = rig.image("a");
      rig.syncMirror();
      assertThat(rig.repair()).extracting(Receipt::outcome).containsExactly(Outcome.UNREPAIRED);
      assertThat(rig.image("a")).isEqualTo(parted);
      assertThat(Histories.image(rig.mirror(), "a")).isEqualTo(mirrored);

      rig.store.acceptHead("a", "ops");
      assertThat(rig.histories.readsBack("a")).isTrue();
      assertThat(Histories.image(rig.mirror(), "a")).isEqualTo(rig.image("a"));
      rig.assertWhole();
    }
  }

  @OnEachBackend
  void aLaggingMirrorRepairsWhatItHasAndNeverShortensAStream(Backend backend) {
    try (StoreFixture rig = StoreFixture.mirrored(backend, folder)) {
      List<String> ids = List.of("old-event", "new-event", "no-head", "head-and-tail");
      rig.histories.append(ids, 3, 100);
      rig.syncMirror();
      rig.histories.append(ids, 2, 100);
      assertThat(rig.store.health().mirror().streams()).isEqualTo(4);
      rig.faults.delete(
          Row.event("old-event", 2),
          Row.event("new-event", 5),
          Row.head("no-head"),
          Row.event("head-and-tail", 4),
          Row.event("head-and-tail", 5));
      rig.faults.truncate(Row.head("head-and-tail"), "seal", 3);
      rig.repair();
      assertThat(rig.quarantined()).containsExactly("head-and-tail", "new-event", "no-head");
      assertThat(rig.histories.readsBack("old-event")).isTrue();
    }
  }

  @OnEachBackend
  void anUnreachableMirrorDelaysOnlyTheRepairsThatNeedIt(Backend backend) {
    TestDatabase mirror = backend.create(folder);
    try (InterceptedDataSource source = new InterceptedDataSource(mirror.url());
        StoreFixture rig =
            new StoreFixture(
                backend
                    .create(folder)
                    .settings()
                    .withMirror(mirror.location().withDataSource(source.dataSource())))) {
      rig.histories.append(List.of("flipped", "lost"), 3, 100);
      rig.syncMirror();
      source.setReachable(false);
      rig.histories.append("healthy", 2);
      rig.store.mirror().copyChanged();
      assertThat(rig.store.health().mirror())
          .matches(lag -> !lag.reachable() && lag.streams() == 1);
      rig.faults.flip(Row.event("flipped", 2), "event_payload", 0, 0);
      rig.faults.delete(Row.event("lost", 3));
      assertThat(rig.store.verify(checked -> {}).mirrorProblem()).contains("unavailable");
      assertThat(rig.repair())
          .extracting(Receipt::source)
          .contains("waiting for the mirror, which is unreachable");
      assertThat(rig.quarantined()).containsExactly("lost");
      assertThatThrownBy(() -> rig.store.acceptHead("lost", "ops"))
          .isInstanceOf(StoreUnavailableException.class);
      assertThat(rig.quarantined()).containsExactly("lost");

      source.setReachable(true);
      rig.repair();
      rig.syncMirror();
      assertThat(rig.histories.readsBack("lost")).isTrue();
      assertThat(Histories.image(rig.mirror(), "healthy")).isEqualTo(rig.image("healthy"));
      rig.assertWhole();
    }
  }

  @OnEachBackend
  void damageInTheStoreNeverReachesTheMirror(Backend backend) {
    try (StoreFixture rig = StoreFixture.mirrored(backend, folder)) {
      List<Row> victims = List.of(Row.event("a", 3), Row.snapshot("b", 2), Row.head("c"));
      for (Row row : victims) {
        String id = row.streamId();
        rig.histories.append(id, 2);
        rig.syncMirror();
        Map<Row, Sealed> mirrored = rig.image(id);
        rig.histories.append(id, 2);
        rig.histories.snapshot(id, 2, null);
        Map<Row, Sealed> original = rig.image(id);
        rig.faults.flip(row, Fault.payloadColumn(row), 50, 1);
        rig.syncMirror();
        assertThat(Histories.image(rig.mirror(), id)).isEqualTo(mirrored);
        rig.repair();
        rig.syncMirror();
        assertThat(Histories.image(rig.mirror(), id)).isEqualTo(original);
      }
    }
  }

  @OnEachBackend
  void damageInTheMirrorNeverReachesTheStore(Backend backend) {
    try (StoreFixture rig = StoreFixture.mirrored(backend, folder)) {
      rig.histories.append(List.of("both", "mirror-only"), 3, 100);
      rig.syncMirror();
      try (StorageFaults inMirror = StorageFaults.open(rig.settings.mirror())) {
        inMirror.overwrite(Row.event("both", 2), "event_payload", 0, new byte[40]);
        inMirror.flip(Row.head("mirror-only"), "sequence_number", 7, 3);
      }
      rig.faults.delete(Row.event("both", 2));
      Map<Row, Sealed> damaged = rig.image("both");
      assertThat(rig.repair()).extracting(Receipt::outcome).containsExactly(Outcome.UNREPAIRED);
      assertThat(rig.image("both")).isEqualTo(damaged);
      assertThat(rig.histories.readsBack("mirror-only")).isTrue();
    }
  }

  @OnEachBackend
  void anErasureOutranksAStoreThatWentBackToBeforeIt(Backend backend) {
    try (StoreFixture rig = StoreFixture.mirrored(backend, folder)) {
      rig.histories.append("a", 3);
      rig.syncMirror();
      rig.store.erase("a");
      Map<Row, Sealed> tombstone = rig.image("a");
      assertThat(Histories.image(rig.mirror(), "a"))
          .containsOnlyKeys(Row.head("a"))
          .isEqualTo(tombstone);
      rig.faults.delete(Row.head("a"));
      rig.histories.append("a", 3);
      assertThat(rig.damage()).extracting(Receipt::kind).containsExactly(DamageKind.ROLLBACK);
      rig.repair();
      assertThat(rig.image("a")).isEqualTo(tombstone);
      rig.assertWhole();
    }
  }
}
