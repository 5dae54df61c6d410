package dev.holdfast.faults.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.PostgresServer;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.persistence.testing.TestNode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Damage in the files of a PostgreSQL server that is stopped meanwhile. */
class BadPagesTest {
  private static final List<String> IDS = Histories.ids(100);

  @TempDir Path folder;

  private static DataFile file(StoreFixture rig, String name) {
    return rig.faults.files().stream()
        .filter(file -> file.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  private static void whileStopped(PostgresServer server, Runnable damage) {
    server.stop();
    damage.run();
    server.start();
  }

  @ParameterizedTest
  @ValueSource(strings = {"jit=off", PostgresServer.CHECKSUMS})
  @Tag("long")
  void aBitInEachOfAHundredLargeRecordsIsNamedAndRestored(String setting) {
    try (PostgresServer server = PostgresServer.launchOrSkip("fsync=off", setting)) {
      StoreSettings settings = TestDatabase.at(server.url()).settings();
      Histories histories;
      DataFile values;
      List<byte[]> pieces;
      try (StoreFixture rig = new StoreFixture(settings)) {
        histories = rig.histories;
        histories.append(IDS, 1, 17_000);
        values = file(rig, "event_journal (TOAST)");
        pieces =
            IDS.stream()
                .map(id ->
                    Arrays.copyOfRange(
                        rig.faults.read(Row.event(id, 1), "event_payload"), 9000, 9020))
                .toList();
      }
      whileStopped(
          server, () -> pieces.forEach(piece -> values.flip(values.find(piece).get(0), 5)));
      try (Store store = Store.open(settings, Access.WRITE)) {
        assertThat(store.repair(null, checked -> {}))
            .filteredOn(receipt -> IDS.contains(receipt.owner()))
            .extracting(Receipt::summary)
            .hasSize(100)
            .containsOnly("event 1: flip at event_payload byte 9000 bit 5");
        assertThat(IDS).allMatch(id -> histories.readsBack(store, id));
      }
    }
  }

  @Test
  void othersGoRoundAPageOfHeadsUntilItsOwnerMayReadItAndTheSupervisorMendsIt() {
    try (PostgresServer server =
        PostgresServer.launchOrSkip("fsync=off", PostgresServer.CHECKSUMS)) {
      TestDatabase admin = TestDatabase.at(server.url());
      admin.update("CREATE ROLE plain LOGIN PASSWORD 'plain'; GRANT ALL ON SCHEMA public TO plain");
      TestDatabase database =
          TestDatabase.at(server.url().replaceFirst("\\?.*", "?user=plain&password=plain"));
      Histories histories;
      DataFile heads;
      try (StoreFixture rig = new StoreFixture(database.settings());
          StorageFaults faults = StorageFaults.open(admin.location())) {
        histories = rig.histories;
        histories.append(IDS, 2, 100);
        heads =
            faults.files().stream()
                .filter(file -> file.name().equals("holdfast_head"))
                .findFirst()
                .orElseThrow();
      }
      List<String> inPage =
          admin.query(
              String.class, "SELECT persistence_id FROM holdfast_head WHERE ctid < '(1,0)'");
      whileStopped(server, () -> heads.flip(8100, 1));

      try (Store store = Store.open(database.settings(), Access.WRITE)) {
        assertThat(SessionStore.of(store).streamsDue(Instant.now(), null, 1000))
            .hasSize(IDS.size() - inPage.size());
        assertThat(IDS.stream().filter(id -> !histories.readsBack(store, id)))
            .containsExactlyElementsOf(inPage);
        assertThat(store.backup(folder.resolve("backup"), copied -> {}).damaged())
            .containsExactlyElementsOf(inPage);
        assertThat(store.verify(checked -> {}).damage())
            .extracting(Receipt::summary)
            .contains("page 0 of holdfast_head: unreadable");
      }
      try (TestNode node = TestNode.on(database, "holdfast.repair.enabled = on")) {
        String grant = "GRANT SET ON PARAMETER ignore_checksum_failure TO plain";
        await()
            .until(() ->
                node.store().receipts(null, Long.MAX_VALUE, 1000).stream()
                    .anyMatch(stored -> stored.receipt().source().contains(grant)));
        node.write("new", 1, 1);
        admin.update(grant);
        await()
            .atMost(Duration.ofSeconds(60))
            .until(() -> node.store().quarantined("", 1).isEmpty());
        assertThat(IDS).allMatch(id -> histories.readsBack(node.store(), id));
      }
      whileStopped(server, () -> {});
      admin.update("VACUUM (FREEZE) holdfast_head");
      server.dump("postgres");
    }
  }

  @Test
  void anIndexThatHidesATimerOrARowIsFoundAndRebuilt() {
    try (PostgresServer server = PostgresServer.launchOrSkip("fsync=off")) {
      StoreSettings settings = TestDatabase.at(server.url()).settings();
      Histories histories;
      List<DataFile> indexes;
      try (StoreFixture rig = new StoreFixture(settings)) {
        histories = rig.histories;
        histories.append(IDS, 2, 100);
        indexes =
            Stream.of(
                    "holdfast_head (index wake_at)",
                    "holdfast_head (index persistence_id)",
                    "event_journal (index persistence_id)")
                .map(name -> file(rig, name))
                .toList();
      }
      whileStopped(
          server,
          () ->
              indexes.forEach(
                  index -> index.flip(index.find(IDS.get(40).getBytes(UTF_8)).get(0), 1)));
      try (Store store = Store.open(settings, Access.WRITE)) {
        assertThat(store.verify(checked -> {}).damage())
            .extracting(Receipt::summary)
            .containsExactlyInAnyOrder(
                "index (wake_at, persistence_id) of holdfast_head: mismatch",
                "index (persistence_id) of holdfast_head: mismatch",
                "index (persistence_id, sequence_number) of event_journal: mismatch");
        assertThat(store.repair(null, checked -> {}))
            .extracting(Receipt::outcome)
            .containsOnly(Outcome.REDERIVED);
        assertThat(store.verify(checked -> {}))
            .matches(report -> report.isClean() && report.events() == 200);
        assertThat(SessionStore.of(store).streamsDue(Instant.now(), null, 1000)).hasSameSizeAs(IDS);
        assertThat(IDS).allMatch(id -> histories.readsBack(store, id));
      }
    }
  }

  @Test
  void aRowThatOnlyTheUniqueIndexStillSeesIsReplaced() {
    try (PostgresServer server = PostgresServer.launchOrSkip("fsync=off", "autovacuum=off")) {
      TestDatabase database = TestDatabase.at(server.url());
      Histories histories;
      List<DataFile> tables;
      try (StoreFixture rig = new StoreFixture(database.settings())) {
        histories = rig.histories;
        histories.append(IDS, 1, 100);
        rig.store.backup(folder.resolve("backup"), copied -> {});
        tables =
            List.of(
                file(rig, "holdfast_schema"),
                file(rig, "holdfast_head"),
                file(rig, "event_journal"));
      }
      // A row of each table now claims to come from a transaction that has yet to begin.
      whileStopped(
          server,
          () -> {
            for (int table = 0; table < tables.size(); table++) {
              ByteBuffer page =
                  ByteBuffer.wrap(tables.get(table).read()).order(ByteOrder.LITTLE_ENDIAN);
              tables.get(table).flip((page.getInt(24 + 4 * table) & 0x7fff) + 2L, 0);
            }
          });
      try (Store store = Store.open(database.settings(), Access.WRITE)) {
        assertThat(IDS.stream().filter(id -> !histories.readsBack(store, id))).hasSize(2);
        assertThat(store.repair(StoreLocation.of(folder.resolve("backup")), checked -> {}))
            .extracting(Receipt::summary)
            .contains(
                "a hidden row of holdfast_head: unreadable",
                "a hidden row of event_journal: unreadable");
        assertThat(IDS).allMatch(id -> histories.readsBack(store, id));
        assertThat(store.verify(checked -> {}).isClean()).isTrue();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"length", "columns"})
  void aRowThatTheServerWouldMisreadIsOneThatNoQueryFollows(String damaged) {
    try (PostgresServer server = PostgresServer.launchOrSkip("fsync=off")) {
      StoreSettings settings = TestDatabase.at(server.url()).settings();
      Histories histories;
      DataFile events;
      byte[] payload;
      try (StoreFixture rig = new StoreFixture(settings)) {
        histories = rig.histories;
        histories.append(IDS, 1, 400);
        rig.store.backup(folder.resolve("backup"), copied -> {});
        events = file(rig, "event_journal");
        payload = rig.faults.read(Row.event(IDS.get(7), 1), "event_payload");
      }
      whileStopped(
          server,
          () -> {
            if (damaged.equals("length")) {
              // In the four bytes before the payload, this adds 1,024 to its length.
              events.flip(events.find(payload).get(0) - 3L, 4);
            } else {
              // The header of the eighth row counts its fifteen columns as none.
              int row =
                  ByteBuffer.wrap(events.read()).order(ByteOrder.LITTLE_ENDIAN).getInt(24 + 4 * 7)
                      & 0x7fff;
              IntStream.range(0, 4).forEach(bit -> events.flip(row + 18L, bit));
            }
          });
      try (Store store = Store.open(settings, Access.WRITE)) {
        assertThat(store.verify(checked -> {}).damage())
            .extracting(Receipt::summary)
            .anyMatch(summary -> summary.endsWith("of event_journal: unreadable"));
        assertThat(IDS.stream().filter(id -> !histories.readsBack(store, id)))
            .containsExactly(IDS.get(7));
        store.repair(StoreLocation.of(folder.resolve("backup")), checked -> {});
        assertThat(IDS).allMatch(id -> histories.readsBack(store, id));
      }
    }
  }

  @OnEachBackend
  void aDamagedReceiptIsAFindingAndNoRecordWasGoodBeforeItWasWritten(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (StoreFixture rig = new StoreFixture(database.settings())) {
      database.update("UPDATE holdfast_store SET verified_at = 1000");
      rig.histories.append("a", 2);
      rig.faults.delete(Row.event("a", 1));
      assertThat(rig.repair()).singleElement().extracting(Receipt::lastKnownGood).isNull();
      database.update("UPDATE holdfast_receipt SET content = ?", (Object) new byte[300]);
      assertThat(rig.damage()).extracting(Receipt::summary).contains("receipt 1: mismatch");
      assertThat(rig.repair()).extracting(Receipt::outcome).contains(Outcome.SET_ASIDE);
    }
  }
}
