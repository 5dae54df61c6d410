package dev.holdfast.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.PostgresServer;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.persistence.testing.TestNode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SetupTest {
  private static final String KEY = "a key of sufficient length";

  @TempDir Path folder;

  @OnEachBackend
  void theShippedConfigurationRunsAnActor(Backend backend) {
    TestDatabase database = backend.create(folder);
    Config shipped =
        ConfigFactory.parseFile(
                new File("../config/" + backend.name().toLowerCase(Locale.ROOT) + ".conf"))
            .withFallback(ConfigFactory.parseMap(Map.of("HOLDFAST_STORE", database.url())));
    try (TestNode node = new TestNode(shipped)) {
      Notebook.open(node, "n").countTo(2).join();
      assertThat(database.query(Long.class, "SELECT sequence_number FROM holdfast_head"))
          .containsExactly(2L);
    }
  }

  @OnEachBackend
  void twoSchemasOfOneDatabaseAreTwoStores(Backend backend) {
    TestDatabase database = backend.create(folder);
    for (String schema : List.of("first", "Second")) {
      try (TestNode node = TestNode.on(database, "holdfast.store.schema = " + schema)) {
        assertThat(Notebook.open(node, "n").add(schema).join()).isEqualTo(schema);
        node.save("n", 1, schema);
        node.delete("n", 1);
        node.assertVerifies();
      }
    }
    assertThat(database.query(Long.class, "SELECT COUNT(*) FROM first.snapshot"))
        .containsExactly(1L);
    assertThatThrownBy(() -> Store.open(database.settings(), Access.READ))
        .hasMessageContaining("no store");
    assertThatThrownBy(() -> Store.schemaScript(database.location().withSchema("a\"b")))
        .isInstanceOf(StoreSetupException.class);
  }

  @OnEachBackend
  void theApplicationsDataSourceIsUsedAndLeftOpenAsItWas(Backend backend) throws SQLException {
    TestDatabase database = backend.create(folder);
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(database.url());
      pool.setAutoCommit(false);
      pool.setMaximumPoolSize(1);
      Config elsewhere = Backend.H2.create(folder).config();
      try (TestNode node = new TestNode(elsewhere, StoreSetup.dataSource(pool))) {
        Notebook.open(node, "n").countTo(3).join();
        node.save("n", 2, "1;2;");
        assertThat(Notebook.open(node, "n").add().join()).isEqualTo("1;2;3;");
        node.assertVerifies();
      }
      assertThat(database.query(Long.class, "SELECT COUNT(*) FROM event_journal"))
          .containsExactly(3L);
      try (Connection connection = pool.getConnection();
          Statement statement = connection.createStatement();
          ResultSet scans =
              statement.executeQuery(
                  backend == Backend.H2 ? "SELECT 'on'" : "SHOW enable_seqscan")) {
        assertThat(scans.next()).isTrue();
        assertThat(scans.getString(1)).isEqualTo("on");
        assertThat(connection.getTransactionIsolation())
            .isEqualTo(Connection.TRANSACTION_READ_COMMITTED);
      }
    }
  }

  @OnEachBackend
  void withMigrationOffTheStoreWaitsForTheAdministratorsScript(Backend backend)
      throws SQLException {
    TestDatabase database = backend.create(folder);
    try (TestNode node =
        TestNode.on(database, "holdfast.store { migrate = off, schema = ledger }")) {
      assertThatThrownBy(() -> node.write("n", 1, 1)).hasMessageContaining("holdfast schema");

      try (Connection connection = database.connect();
          Statement statement = connection.createStatement()) {
        statement.execute(Store.schemaScript(database.location().withSchema("ledger")));
      }

      node.write("n", 1, 1);
      node.assertVerifies();
    }
  }

  @Test
  void aUserWithOnlyTheDocumentedGrantsCanDoEverything() throws SQLException {
    try (PostgresServer server = PostgresServer.launchOrSkip()) {
      TestDatabase database = TestDatabase.at(server.url());
      try (Connection connection = database.connect();
          Statement statement = connection.createStatement()) {
        statement.execute(Store.schemaScript(database.location().withSchema("ledger")));
        statement.execute(
            """
            CREATE USER app PASSWORD 'app';
            GRANT USAGE ON SCHEMA ledger TO app;
            GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ledger TO app;
            GRANT USAGE, UPDATE ON ALL SEQUENCES IN SCHEMA ledger TO app
            """);
      }
      try (TestNode node =
          TestNode.on(
              TestDatabase.at(server.url().replaceFirst("\\?.*", "")),
              "holdfast.store { user = app, password = app, schema = ledger, migrate = off }")) {
        Notebook.open(node, "n").countTo(3).join();
        node.save("n", 2, "1;2;");
        node.delete("n", 2);
        assertThat(Notebook.open(node, "n").add().join()).isEqualTo("1;2;3;");
        node.assertVerifies();
      }
    }
  }

  @OnEachBackend
  void aKeyedStoreOpensOnlyWithItsKeyAndAPlainOneOnlyWithout(Backend backend) {
    TestDatabase keyed = backend.create(folder);
    try (TestNode node = TestNode.on(keyed, "holdfast.store.signing-key = " + KEY)) {
      node.write("n", 1, 2);
      node.save("n", 1, "s");
      node.assertVerifies();
    }
    assertRefused(keyed.settings(), "is signed: set");
    assertRefused(keyed.settings().withSigningKey(KEY + "!"), "another key");

    StoreSettings plain = backend.create(folder).settings();
    Store.open(plain, Access.CREATE).close();
    assertRefused(plain.withSigningKey(KEY), "without a signing key");
    assertThatThrownBy(() -> plain.withSigningKey("short")).hasMessageContaining("at least 16");
  }

  @Test
  void sharedH2AndOtherDatabasesAreRefusedWithoutQuotingSecrets() {
    String h2 = StoreLocation.of(folder).url();
    assertRefused(
        StoreSettings.at(StoreLocation.of(h2 + ";auto_server=true;PASSWORD=" + KEY)),
        "one process");
    assertRefused(
        StoreSettings.at(StoreLocation.of("jdbc:h2:tcp://127.0.0.1:0/store")), "one process");
    assertRefused(
        StoreSettings.at(StoreLocation.of("jdbc:other:store?password=" + KEY)),
        "H2 (jdbc:h2:...) or PostgreSQL");
  }

  @Test
  void h2RefusesASecondClusterNode() {
    String clustered =
        """
        pekko.actor.provider = cluster
        pekko.remote.artery.canonical { hostname = 127.0.0.1, port = 0 }
        pekko.cluster { jmx.enabled = off, gossip-interval = 50ms, leader-actions-interval = 50ms, periodic-tasks-initial-delay = 50ms }
        pekko.coordinated-shutdown.run-by-actor-system-terminate = off
        """;
    try (TestNode first = TestNode.on(Backend.H2.create(folder), clustered);
        TestNode second = TestNode.on(Backend.H2.create(folder), clustered)) {
      var cluster = org.apache.pekko.cluster.Cluster.get(first.system());
      cluster.join(cluster.selfAddress());
      await().until(() -> cluster.state().getLeader() != null);
      first.write("n", 1, 1);

      org.apache.pekko.cluster.Cluster.get(second.system()).join(cluster.selfAddress());

      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() ->
              assertThatThrownBy(() -> first.replay("n")).hasMessageContaining("serves one node"));
    }
  }

  @Test
  void anH2FileThatIsBehindItsWitnessIsRefused() throws IOException {
    TestDatabase database = TestDatabase.at(StoreLocation.of(folder).url());
    Path file = folder.resolve("holdfast.mv.db");
    Store.open(database.settings(), Access.CREATE).close();
    byte[] earlier = Files.readAllBytes(file);
    try (TestNode node = TestNode.on(database)) {
      node.write("n", 1, 1);
    }
    Store.open(database.settings(), Access.READ).close();

    Files.write(file, earlier);

    assertThatThrownBy(() -> Store.open(database.settings(), Access.WRITE))
        .hasMessageContaining("lost acknowledged writes");
    Files.delete(folder.resolve("holdfast.witness"));
    try (Store store = Store.open(database.settings(), Access.WRITE)) {
      assertThat(store.countStreams()).isZero();
    }
  }

  private static void assertRefused(StoreSettings settings, String message) {
    assertThatThrownBy(() -> Store.open(settings, Access.CREATE))
        .isInstanceOf(StoreSetupException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining(KEY);
  }
}
