package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.pekko.actor.testkit.typed.javadsl.TestProbe;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Healthy streams under load, beside damaged ones and on their own. */
class IsolationTest {
  @TempDir Path folder;

  /** It takes long, so it runs on one database unless asked. */
  static List<Backend> crowdedBackends() {
    List<Backend> all = Backend.available();
    return Boolean.getBoolean("holdfast.every-backend")
        ? all
        : all.subList(all.size() - 1, all.size());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("crowdedBackends")
  void damageToEveryTenthStreamDoesNotDisturbTheOthers(Backend backend) {
    TestDatabase database = backend.create(folder);
    List<String> ids = Histories.ids(Integer.getInteger("holdfast.isolated-streams", 300));
    try (Bank bank = new Bank(database.config(), "")) {
      List<Bank.Handle> first = ids.stream().map(id -> bank.start(id, Account.Habit.NONE)).toList();
      first.stream()
          .map(account -> account.deposit(1000))
          .toList()
          .forEach(CompletableFuture::join);
      first.forEach(account -> bank.system.stop(Adapter.toClassic(account.actor())));
      try (StorageFaults faults = StorageFaults.open(database.location())) {
        for (int i = 0; i < ids.size(); i += 10) {
          Row event = Row.event(ids.get(i), 1);
          if (i % 20 == 0) {
            faults.flip(event, "event_payload", 0, 3);
          } else {
            faults.truncate(event, "event_payload", 3);
          }
        }
      }

      List<CompletableFuture<Long>> balances =
          ids.stream()
              .map(id -> bank.start(id, Account.Habit.NONE))
              .map(account -> account.recovered().thenCompose(balance -> account.deposit(1)))
              .toList();
      for (int i = 0; i < ids.size(); i++) {
        if (i % 10 != 0) {
          assertThat(balances.get(i).join()).isEqualTo(1001);
        } else if (i % 20 != 0 || balances.get(i).exceptionally(refusal -> 0L).join() != 1001) {
          // A flip may have been repaired before its actor came to it.
          assertThatThrownBy(balances.get(i)::join)
              .hasRootCauseInstanceOf(DamagedStreamException.class);
        }
      }
      Bank.eventually(
          () -> assertThat(bank.store().quarantined("", 2000)).hasSize(ids.size() / 20));
    }
  }

  @OnEachBackend
  @Tag("long")
  void aHealthyStoreUnderLoadRaisesNoAlarm(Backend backend) {
    TestDatabase database = backend.create(folder);
    TestDatabase mirror = backend.create(folder);
    try (Bank bank =
        new Bank(Bank.mirrored(database, mirror), Bank.EAGER + "holdfast.scrubber.pause = 1ms")) {
      TestProbe<IntegrityEvent> alarms = TestProbe.create(Adapter.toTyped(bank.system));
      bank.system.getEventStream().subscribe(Adapter.toClassic(alarms.ref()), IntegrityEvent.class);
      Store store = bank.store();
      ExecutorService clients = Executors.newCachedThreadPool();
      CompletableFuture<Void> load =
          CompletableFuture.allOf(
              Histories.ids(16).stream()
                  .map(id ->
                      CompletableFuture.runAsync(
                          () -> {
                            for (int round = 1; round <= 8; round++) {
                              assertThat(
                                      bank.deposit(
                                          id,
                                          Account.Habit.SNAPSHOTS_AND_DELETES,
                                          1,
                                          1,
                                          1,
                                          1,
                                          1,
                                          1,
                                          1))
                                  .isEqualTo(7L * round);
                            }
                          },
                          clients))
                  .toArray(CompletableFuture<?>[]::new));
      do {
        assertThat(store.verify(checked -> {}).damage()).isEmpty();
      } while (!load.isDone());
      load.join();
      clients.shutdown();

      assertThat(store.streams("", 100)).hasSize(16).allMatch(stream -> stream.deletedTo() > 0);
      Instant loadEnded = Instant.now();
      Bank.eventually(() -> {
        assertThat(store.health().verifiedAt()).isAfter(loadEnded);
        assertThat(store.health().mirror().streams()).isZero();
      });
      alarms.expectNoMessage(Duration.ofMillis(1));
      for (TestDatabase side : List.of(database, mirror)) {
        assertThat(
                side.query(
                    String.class,
                    "SELECT outcome FROM holdfast_receipt UNION SELECT damage FROM holdfast_quarantine"))
            .isEmpty();
      }
    }
  }
}
