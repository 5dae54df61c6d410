package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.StockPlugin;
import dev.holdfast.persistence.testing.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.io.TempDir;

/**
 * The same damage under pekko-persistence-jdbc and under Holdfast, with repair off so that the
 * refusal shows.
 */
class StockComparisonTest {
  private static final long BALANCE = 1321;

  private record Damage(String id, long stockRecovers, BiConsumer<StorageFaults, String> fault) {}

  private static final List<Damage> DAMAGES =
      List.of(
          new Damage(
              "flipped-bit",
              1337,
              (faults, id) -> faults.flip(Row.event(id, 1), "event_payload", 0, 4)),
          new Damage(
              "two-bits",
              1345,
              (faults, id) ->
                  faults.overwrite(Row.event(id, 3), "event_payload", 0, new byte[] {44})),
          new Damage(
              "zeroed-range",
              1021,
              (faults, id) -> faults.overwrite(Row.event(id, 2), "event_payload", 0, new byte[8])),
          new Damage("missing-first", 321, (faults, id) -> faults.delete(Row.event(id, 1))),
          new Damage("missing-middle", 1021, (faults, id) -> faults.delete(Row.event(id, 2))),
          new Damage(
              "lost-tail", 1300, (faults, id) -> faults.delete(Row.event(id, 3), Row.event(id, 4))),
          new Damage(
              "deleted-flag", 1301, (faults, id) -> faults.flip(Row.event(id, 3), "deleted", 0, 0)),
          new Damage(
              "damaged-key",
              1021,
              (faults, id) -> faults.flip(Row.event(id, 2), "persistence_id", 0, 0)),
          new Damage(
              "swapped",
              1320 + 7,
              (faults, id) -> faults.swap(Row.event(id, 4), Row.event("neighbour", 4))));

  @TempDir Path folder;

  @OnEachBackend
  void theStockPluginRecoversAWrongBalanceWhereHoldfastRefuses(Backend backend) {
    TestDatabase stockDatabase = backend.create(folder);
    TestDatabase ourDatabase = backend.create(folder);
    try (Bank stock = new Bank(StockPlugin.install(stockDatabase), "");
        Bank ours = new Bank(ourDatabase.config(), Bank.UNSUPERVISED)) {
      fillAndDamage(stock, stockDatabase);
      fillAndDamage(ours, ourDatabase);
      for (Damage damage : DAMAGES) {
        assertThat(stock.balance(damage.id)).as(damage.id).isEqualTo(damage.stockRecovers);
        assertThatThrownBy(() -> ours.balance(damage.id), damage.id)
            .hasRootCauseInstanceOf(DamagedStreamException.class);
      }
      assertThat(stock.balance("snapshot")).isEqualTo(BALANCE + 64);
      assertThat(ours.balance("snapshot")).as("folded from its events").isEqualTo(BALANCE);
      assertThat(List.of(stock.balance("healthy"), ours.balance("healthy"))).containsOnly(BALANCE);
    }
  }

  private static void fillAndDamage(Bank bank, TestDatabase database) {
    bank.deposit("neighbour", Account.Habit.NONE, 7, 7, 7, 7);
    bank.deposit("healthy", Account.Habit.NONE, 1000, 300, 20, 1);
    // The fifth deposit waits for the snapshot of the fourth.
    bank.deposit("snapshot", Account.Habit.SNAPSHOTS, 1000, 300, 20, 1, 0);
    try (StorageFaults faults = StorageFaults.open(database.location())) {
      faults.flip(Row.snapshot("snapshot", 4), "snapshot_payload", 0, 6);
      for (Damage damage : DAMAGES) {
        bank.deposit(damage.id, Account.Habit.NONE, 1000, 300, 20, 1);
        assertThat(bank.balance(damage.id)).isEqualTo(BALANCE);
        damage.fault.accept(faults, damage.id);
      }
    }
  }
}
