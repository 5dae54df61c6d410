package dev.holdfast.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.PostgresServer;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.persistence.testing.TestNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.jdbc.query.javadsl.JdbcReadJournal;
import org.apache.pekko.persistence.journal.Tagged;
import org.apache.pekko.persistence.query.EventEnvelope;
import org.apache.pekko.persistence.query.Offset;
import org.apache.pekko.persistence.query.PersistenceQuery;
import org.apache.pekko.stream.javadsl.Sink;
import org.h2.store.fs.FilePath;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is done to a database in the course of its life. */
class OperationsTest {
  @TempDir Path folder;

  private static TestDatabase postgres(Path folder) {
    assumeTrue(Backend.available().contains(Backend.POSTGRESQL));
    return Backend.POSTGRESQL.create(folder);
  }

  private static CompletableFuture<?> writeLater(TestNode node, String id, long sequence) {
    return node.write(List.of(List.of(tagged(id, sequence))));
  }

  private static PersistentRepr tagged(String id, long sequence) {
    return TestNode.event(id, sequence, new Tagged(id + sequence, Set.of("tag")));
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  @Test
  void nothingIsAcknowledgedThatH2CouldNotSync() throws IOException {
    FilePath.register(new FailingSync());
    try (TestNode node =
        TestNode.on(TestDatabase.at("jdbc:h2:failsync:" + folder.resolve("store")))) {
      node.write("a", 1, 1);
      FailingSync.FAILING.set(true);
      CompletableFuture<?> write = writeLater(node, "a", 2);
      await().until(() -> FailingSync.REFUSED.get() >= 3 || write.isDone());
      assertThat(write).isNotDone();
      FailingSync.FAILING.set(false);
      write.join();
      assertThat(node.replay("a").numbers()).containsExactly(1L, 2L);
    } finally {
      FailingSync.FAILING.set(false);
    }
  }

  @Test
  void aTagQueryWaitsForASlowCommitAndCrossesAnyJump() throws SQLException {
    TestDatabase database = postgres(folder);
    // With these settings the stock query would give the gap up within a tenth of a second.
    try (TestNode node =
            TestNode.on(
                database,
                QueryTest.BRISK,
                "holdfast.read-journal.journal-sequence-retrieval.max-tries = 2");
        Connection gate = database.connect()) {
      node.write(tagged("first", 1));
      execute(
          gate,
          "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN SET LOCAL lock_timeout = 0; PERFORM pg_advisory_xact_lock(7); RETURN NULL; END $$;"
              + " CREATE TRIGGER slow AFTER INSERT ON event_journal FOR EACH ROW WHEN (NEW.persistence_id = 'slow') EXECUTE FUNCTION slow(); SELECT pg_advisory_lock(7)");
      List<Object> seen = new CopyOnWriteArrayList<>();
      PersistenceQuery.get(node.system())
          .getReadJournalFor(JdbcReadJournal.class, HoldfastPlugin.READ_JOURNAL)
          .eventsByTag("tag", Offset.noOffset())
          .map(EventEnvelope::event)
          .runWith(Sink.foreach(seen::add), node.system());
      await().until(() -> seen.size() == 1);
      CompletableFuture<?> slow = writeLater(node, "slow", 1);
      await()
          .until(() ->
              !database
                  .query(String.class, "SELECT mode FROM pg_locks WHERE objid = 7 AND NOT granted")
                  .isEmpty());
      try (TestNode other = TestNode.on(database)) {
        other.write(tagged("quick", 1));
      }
      await().during(Duration.ofSeconds(1)).until(() -> seen.size() == 1);
      execute(gate, "SELECT pg_advisory_unlock(7)");
      slow.join();
      execute(gate, "SELECT setval('event_journal_ordering_seq', 50000000000)");
      node.write(tagged("far", 1));
      await()
          .untilAsserted(
              () -> assertThat(seen).containsExactly("first1", "slow1", "quick1", "far1"));
    }
  }

  @Test
  @Tag("long")
  void aNodeFindsThePrimaryAfterASwitchoverAndIsUnhealthyWithoutOne() throws IOException {
    try (PostgresServer first = PostgresServer.launchOrSkip();
        PostgresServer second = first.standby();
        TestNode node =
            TestNode.on(
                TestDatabase.at(first.url().replace("//", "//127.0.0.1:" + second.port() + ",")))) {
      node.write("a", 1, 1);
      first.stop();
      assertThatThrownBy(() -> node.store().health()).isInstanceOf(StoreUnavailableException.class);
      assertThatThrownBy(() -> node.store().health()).isInstanceOf(StoreUnavailableException.class);
      second.promote();
      node.write("a", 2, 2);
      assertThat(node.store().health()).isNotNull();
      assertThat(node.replay("a").numbers()).containsExactly(1L, 2L);
    }
  }

  @Test
  void itWorksBehindPgBouncerAndLeavesNoSettingThere() throws IOException {
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    try (PostgresServer server = PostgresServer.launchOrSkip()) {
      Process pooler = server.pooler(port);
      TestDatabase pooled = TestDatabase.at(server.url().replace(":" + server.port(), ":" + port));
      try {
        await().ignoreExceptions().until(() -> !pooled.query(Integer.class, "SELECT 1").isEmpty());
        try (TestNode node = TestNode.on(pooled)) {
          for (int sequence = 1; sequence <= 8; sequence++) {
            int number = sequence;
            IntStream.range(0, 20)
                .mapToObj(id -> writeLater(node, "s" + id, number))
                .toList()
                .forEach(CompletableFuture::join);
          }
          node.save("s1", 8, "state");
          assertThat(node.load("s1")).contains("state");
          assertThat(node.replay("s1").highest()).isEqualTo(8);
        }
        try (Store store = Store.open(pooled.settings(), Access.READ)) {
          assertThat(store.verify(checked -> {}).events()).isEqualTo(160);
        }
        assertThat(
                pooled.query(
                    String.class,
                    "SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name', 'TimeZone', 'DateStyle', 'client_encoding') UNION ALL SELECT name FROM pg_prepared_statements"))
            .isEmpty();
      } finally {
        pooler.destroyForcibly();
      }
    }
  }

  @Test
  void aLockedHeadHoldsUpOnlyItsOwnStream() throws SQLException {
    TestDatabase database = postgres(folder);
    try (TestNode node = TestNode.on(database, "holdfast.store.write-lanes = 1");
        Connection other = database.connect()) {
      node.write("locked", 1, 1);
      other.setAutoCommit(false);
      execute(other, "SELECT 1 FROM holdfast_head FOR UPDATE");
      CompletableFuture<?> waiting = writeLater(node, "locked", 2);
      await()
          .pollInterval(Duration.ofMillis(5))
          .pollDelay(Duration.ZERO)
          .until(() ->
              !database
                  .query(String.class, "SELECT mode FROM pg_locks WHERE NOT granted")
                  .isEmpty());
      IntStream.rangeClosed(1, 50).forEach(sequence -> node.write("free", sequence, sequence));
      assertThat(waiting).isNotDone();
      other.commit();
      waiting.join();
      assertThat(node.replay("locked").highest()).isEqualTo(2);
    }
  }

  @Test
  void anErasedValueLeavesTheFilesOfAnH2StoreAndItsMirrorAtACleanStop() throws IOException {
    TestDatabase database = TestDatabase.at(StoreLocation.of(folder.resolve("store")).url());
    try (TestNode node =
        TestNode.on(database, "holdfast.mirror.url = \"" + folder.resolve("mirror") + "\"")) {
      for (int sequence = 1; sequence <= 20; sequence++) {
        node.write(TestNode.event("gone", sequence, "hunter2"));
        node.write(TestNode.event("kept", sequence, "harmless"));
      }
      await().until(() -> node.store().health().mirror().streams() == 0);
      node.store().erase("gone");
    }
    for (String name : List.of("store", "mirror")) {
      String file =
          Files.readString(
              folder.resolve(name).resolve("holdfast.mv.db"), StandardCharsets.ISO_8859_1);
      assertThat(List.of(file.contains("hunter2"), file.contains("harmless")))
          .containsExactly(false, true);
    }
  }

  @Test
  void aDatabaseThatCannotHoldEveryNameIsRefused() {
    TestDatabase database = postgres(folder);
    String name = "latin_" + System.nanoTime();
    database.update("CREATE DATABASE " + name + " ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
    StoreLocation latin = StoreLocation.of(database.url().replaceFirst("holdfast_\\w+", name));
    assertThatThrownBy(() -> Store.open(StoreSettings.at(latin), Access.CREATE))
        .isInstanceOf(StoreSetupException.class)
        .hasMessageContainingAll("LATIN1", "UTF8");
  }

  @Test
  void rowsThatPostgresqlCompressedAreRewrittenInTheBackground() {
    TestDatabase database = postgres(folder);
    String compressed =
        "SELECT sequence_number FROM event_journal WHERE pg_column_compression(event_payload) IS NOT NULL";
    try (TestNode node = TestNode.on(database)) {
      node.write(TestNode.event("a", 1, "text ".repeat(5000)));
      database.update("ALTER TABLE event_journal ALTER event_payload SET STORAGE EXTENDED");
      node.write(TestNode.event("a", 2, "text ".repeat(5000)));
      database.update("ALTER TABLE event_journal ALTER event_payload SET STORAGE EXTERNAL");
    }
    assertThat(database.query(Long.class, compressed)).containsExactly(2L);
    try (TestNode node = TestNode.on(database, "holdfast.repair.enabled = on")) {
      node.assertVerifies();
      await()
          .until(() ->
              database.query(Boolean.class, "SELECT uncompressed FROM holdfast_store").get(0));
      assertThat(database.query(Long.class, compressed)).isEmpty();
      node.assertVerifies();
    }
  }

  @Test
  void anotherVersionOfH2IsRefusedWithTheRemedy() throws IOException {
    List<String> command = ChildJvm.command(List.of(), OperationsTest.class, folder.toString());
    int classPath = command.indexOf("-cp") + 1;
    command.set(
        classPath, "target/other-h2.jar" + java.io.File.pathSeparator + command.get(classPath));
    Process writer = new ProcessBuilder(command).start();
    assertThat(new String(writer.getErrorStream().readAllBytes(), StandardCharsets.UTF_8))
        .contains("needs H2 2.5.252", "2.3.232", "h2.version");
  }

  /** Opens a store, in a process of its own. */
  public static void main(String[] folder) {
    Store.open(StoreSettings.at(StoreLocation.of(folder[0])), Access.CREATE).close();
  }
}
