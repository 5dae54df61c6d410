package dev.holdfast.persistence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.persistence.testing.TestNode;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.japi.function.Function;
import org.apache.pekko.projection.ProjectionBehavior;
import org.apache.pekko.projection.ProjectionId;
import org.apache.pekko.projection.eventsourced.EventEnvelope;
import org.apache.pekko.projection.eventsourced.javadsl.EventSourcedProvider;
import org.apache.pekko.projection.jdbc.JdbcSession;
import org.apache.pekko.projection.jdbc.javadsl.JdbcHandler;
import org.apache.pekko.projection.jdbc.javadsl.JdbcProjection;
import org.junit.jupiter.api.io.TempDir;

class ProjectionTest {
  private static final int WRITERS = 16;
  private static final int EVENTS = 15;

  @TempDir Path folder;

  private final Map<String, String> seen = new ConcurrentHashMap<>();

  @OnEachBackend
  void aProjectionGetsEachEventOnceAndInOrderAndWaitsOutADamagedOne(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (TestNode node =
        TestNode.on(
            database,
            QueryTest.BRISK,
            "holdfast.store.write-lanes = 4",
            "holdfast.read-journal.journal-sequence-retrieval.max-tries = 500",
            "pekko.projection.restart-backoff { min-backoff = 50ms, max-backoff = 50ms }",
            "pekko.projection.jdbc { dialect = h2-dialect, blocking-jdbc-dispatcher.thread-pool-executor.fixed-pool-size = 2 }")) {
      Notebook.open(node, "victim").countTo(EVENTS).join();
      database.update(
          "UPDATE event_journal SET event_payload = ? WHERE sequence_number = 4",
          "5;".getBytes(UTF_8));

      ActorRef<ProjectionBehavior.Command> projection = project(node);
      await().until(() -> !node.store().quarantined("", 1).isEmpty());
      assertThat(Notebook.counted(3)).startsWith(seen.getOrDefault("victim", ""));

      List<CompletableFuture<String>> writers =
          IntStream.range(0, WRITERS)
              .mapToObj(i -> Notebook.open(node, "writer-" + i).countTo(EVENTS))
              .toList();
      assertThat(node.store().repair("victim", null)).hasSize(1);
      writers.forEach(CompletableFuture::join);
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() ->
              assertThat(seen.values())
                  .hasSize(WRITERS + 1)
                  .containsOnly(Notebook.counted(EVENTS)));

      // Now it has caught up, so it reads right behind commits that finish out of order.
      IntStream.range(0, WRITERS)
          .mapToObj(i -> Notebook.open(node, "late-" + i).countTo(EVENTS))
          .toList()
          .forEach(CompletableFuture::join);
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() ->
              assertThat(seen.values())
                  .hasSize(2 * WRITERS + 1)
                  .containsOnly(Notebook.counted(EVENTS)));
      projection.tell(ProjectionBehavior.stopMessage());
    }
  }

  private ActorRef<ProjectionBehavior.Command> project(TestNode node) {
    ActorSystem<Void> system = Adapter.toTyped(node.system());
    String offsets = "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    Supplier<Session> sessions = () -> Session.open(offsets);
    JdbcProjection.createTablesIfNotExists(sessions, system).toCompletableFuture().join();
    return Adapter.spawnAnonymous(
        node.system(),
        ProjectionBehavior.create(
            JdbcProjection.exactlyOnce(
                ProjectionId.of("notes", "all"),
                EventSourcedProvider.<String>eventsByTag(
                    system, HoldfastPlugin.READ_JOURNAL, "note"),
                sessions,
                () ->
                    new JdbcHandler<EventEnvelope<String>, Session>() {
                      @Override
                      public void process(Session session, EventEnvelope<String> envelope) {
                        seen.merge(envelope.persistenceId(), envelope.event(), String::concat);
                      }
                    },
                system)));
  }

  private record Session(Connection connection) implements JdbcSession {
    static Session open(String url) {
      try {
        Connection connection = DriverManager.getConnection(url);
        connection.setAutoCommit(false);
        return new Session(connection);
      } catch (SQLException e) {
        throw new IllegalStateException(e);
      }
    }

    @Override
    public <T> T withConnection(Function<Connection, T> work) throws Exception {
      return work.apply(connection);
    }

    @Override
    public void commit() throws SQLException {
      connection.commit();
    }

    @Override
    public void rollback() throws SQLException {
      connection.rollback();
    }

    @Override
    public void close() throws SQLException {
      connection.close();
    }
  }
}
