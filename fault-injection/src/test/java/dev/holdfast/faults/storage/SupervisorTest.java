package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.store.LedgerStore;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The supervisor, scrubber and mirror as an application runs them. */
class SupervisorTest {
  @TempDir Path folder;

  @OnEachBackend
  void damageThatNobodyReadsIsFoundAndRepaired(Backend backend) {
    TestDatabase database = backend.create(folder);
    TestDatabase mirror = backend.create(folder);
    List<String> ids =
        List.of("behind-snapshot", "missing-event", "missing-head", "lost-whole", "in-the-mirror");
    try (Bank bank = new Bank(Bank.mirrored(database, mirror), Bank.UNSUPERVISED)) {
      ids.forEach(id -> bank.deposit(id, Account.Habit.SNAPSHOTS, 1000, 300, 20, 1, 0));
    }
    try (StorageFaults faults = StorageFaults.open(database.location());
        StorageFaults inMirror = StorageFaults.open(mirror.location())) {
      faults.flip(Row.event("behind-snapshot", 1), "event_payload", 0, 3);
      faults.delete(
          Row.event("missing-event", 2),
          Row.head("missing-head"),
          Row.head("lost-whole"),
          Row.snapshot("lost-whole", 4));
      LongStream.rangeClosed(1, 5)
          .forEach(sequence -> faults.delete(Row.event("lost-whole", sequence)));
      inMirror.delete(Row.event("in-the-mirror", 2));
    }
    try (Bank bank = new Bank(Bank.mirrored(database, mirror), Bank.EAGER)) {
      Ledger copy = ((LedgerStore) bank.store()).mirror().inspector().ledger();
      Bank.eventually(() -> {
        assertThat(bank.receipts(null)).extracting(Receipt::owner).containsAll(ids.subList(0, 4));
        assertThat(bank.store().quarantined("", 10)).isEmpty();
        assertThat(Histories.image(copy, "in-the-mirror"))
            .containsKey(Row.event("in-the-mirror", 2));
      });
      assertThat(bank.receipts(null)).extracting(Receipt::outcome).containsOnly(Outcome.REPAIRED);
      assertThat(bank.receipts("behind-snapshot"))
          .extracting(Receipt::summary)
          .containsExactly("event 1: flip at event_payload byte 0 bit 3");
      ids.forEach(id -> assertThat(bank.deposit(id, Account.Habit.NONE, 1)).isEqualTo(1322));
    }
  }

  @OnEachBackend
  void anActorThatMetDamageResumesByItself(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (Bank bank = new Bank(database.config(), "holdfast.scrubber.enabled = off")) {
      bank.deposit("a", Account.Habit.NONE, 1000, 300);
      try (StorageFaults faults = StorageFaults.open(database.location())) {
        faults.flip(Row.event("a", 1), "event_payload", 0, 3);
      }
      Bank.Handle account = bank.start("a", Account.Habit.RESTARTS);
      assertThatThrownBy(account.recovered()::join)
          .hasRootCauseInstanceOf(DamagedStreamException.class)
          .hasStackTraceContaining("event_payload byte 0 bit 3");
      Bank.eventually(() ->
          assertThat(account.deposit(0)).succeedsWithin(Duration.ofMillis(250)).isEqualTo(1300L));
    }
  }

  @OnEachBackend
  void recoveryRefusesAStreamThatIsBehindItsMirror(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (Bank bank = new Bank(Bank.mirrored(database, backend.create(folder)), Bank.UNSUPERVISED)) {
      bank.deposit("a", Account.Habit.NONE, 1000);
      Ledger ledger = ((LedgerStore) bank.store()).ledger();
      Head earlier = ledger.intactHead("a").orElseThrow();
      bank.deposit("a", Account.Habit.NONE, 300);
      Ledger copy = ((LedgerStore) bank.store()).mirror().inspector().ledger();
      Bank.eventually(() -> assertThat(Histories.image(copy, "a")).containsKey(Row.event("a", 2)));
      Histories.rollBack(ledger, earlier);
      assertThatThrownBy(() -> bank.balance("a"))
          .hasRootCauseInstanceOf(DamagedStreamException.class)
          .hasStackTraceContaining("rollback");
      bank.store().repair("a", null);
      assertThat(bank.balance("a")).isEqualTo(1300);
    }
  }

  @OnEachBackend
  void aWreckedSnapshotIsRebuiltFromItsEvents(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (Bank bank = new Bank(database.config(), Bank.EAGER)) {
      HoldfastPlugin.get(bank.system)
          .registerRebuilder((store, id, sequence) -> {
            AtomicLong sum = new AtomicLong();
            store.readEvents(id, 1, sequence, event -> sum.addAndGet(amount(event.payload())));
            return Optional.of(sum.get());
          });
      bank.deposit("a", Account.Habit.SNAPSHOTS, 1000, 300, 20, 1, 5);
      try (StorageFaults faults = StorageFaults.open(database.location())) {
        Fault.wreckSeal(faults, Row.snapshot("a", 4));
      }
      Bank.eventually(() ->
          assertThat(bank.receipts("a"))
              .extracting(Receipt::outcome)
              .containsExactly(Outcome.REDERIVED));
      assertThat(
              SessionStore.of(bank.store())
                  .loadSnapshot("a", 9, SupervisorTest::amount)
                  .orElseThrow()
                  .state())
          .isEqualTo(1321L);
    }
  }

  @Test
  void theScrubberResumesWhereItStopped() {
    TestDatabase database = Backend.H2.create(folder);
    try (StoreFixture rig = new StoreFixture(database.settings())) {
      rig.histories.append(List.of("a", "b", "c"), 2, 100);
    }
    try (Bank bank =
        new Bank(
            database.config(),
            "holdfast.scrubber.bytes-per-second = 1, holdfast.scrubber.records-per-second = 12")) {
      Bank.eventually(
          () -> assertThat(bank.store().health().scrubPosition()).isEqualTo("events b"));
    }
    try (StorageFaults faults = StorageFaults.open(database.location())) {
      faults.flip(Row.event("a", 1), "event_payload", 0, 0);
      faults.flip(Row.event("c", 1), "event_payload", 0, 0);
    }
    try (Bank bank = new Bank(database.config(), "")) {
      Bank.eventually(() -> {
        assertThat(bank.store().health().verifiedAt()).isNotNull();
        assertThat(bank.receipts(null)).extracting(Receipt::owner).containsExactly("c");
      });
      assertThat(bank.store().verify("a")).as("left for the next pass").hasSize(1);
    }
  }

  @OnEachBackend
  void twoSupervisorsRepairEachRecordOnce(Backend backend) {
    TestDatabase database = backend.create(folder);
    List<String> ids = Histories.ids(100);
    try (StoreFixture rig = new StoreFixture(database.settings());
        Bank one = new Bank(database.config(), Bank.EAGER);
        Bank other = new Bank(database.config(), Bank.EAGER)) {
      rig.histories.append(ids, 3, 100);
      assertThat(one.store().id()).isEqualTo(other.store().id());
      ids.forEach(id -> rig.faults.flip(Row.event(id, 2), "event_payload", 1, 1));
      Bank.eventually(rig::assertWhole);
      assertThat(rig.receipts(null))
          .allMatch(receipt -> receipt.outcome() == Outcome.REPAIRED)
          .extracting(Receipt::owner)
          .containsExactlyInAnyOrderElementsOf(ids);
      assertThat(ids).allMatch(rig.histories::readsBack);
    }
  }

  private static long amount(byte[] payload) {
    return ByteBuffer.wrap(payload).order(ByteOrder.LITTLE_ENDIAN).getLong();
  }
}
