package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/** Effects that commit with their results, on the application's own database. */
class TransactionTest extends OnSharedNode {
  @TempDir Path folder;

  static String insert(Connection connection, String name) throws SQLException {
    try (PreparedStatement insert = connection.prepareStatement("INSERT INTO payment VALUES (?)")) {
      insert.setString(1, name);
      insert.executeUpdate();
    }
    return "paid " + name;
  }

  private JdbcPayments onPostgres() {
    Assumptions.assumeTrue(Backend.available().contains(Backend.POSTGRESQL));
    return new JdbcPayments(Backend.POSTGRESQL.create(folder));
  }

  @OnEachBackend
  void whatThrowsOrGivesAResultThatCannotBeKeptIsRolledBack(Backend backend) throws SQLException {
    DataSource source = new DriverManagerDataSource(backend.create(folder).url());
    JdbcTemplate sql = new JdbcTemplate(source);
    sql.execute("CREATE TABLE payment (name VARCHAR PRIMARY KEY)");
    Transactions database = Transactions.on(source);
    Session<String, String> session =
        node.session(
            "ledger-" + backend,
            (turn, name) ->
                ""
                    + turn.transaction(
                        "pay",
                        database,
                        name,
                        String.class,
                        (connection, input) -> {
                          String result = insert(connection, input);
                          return switch (input) {
                            case "throws" -> throw new IOException("no");
                            case "large" -> "x".repeat(2 << 20);
                            case "null" -> null;
                            default -> result;
                          };
                        }));
    assertThat(get(session.ask("1", "a"))).isEqualTo("paid a");
    assertThat(get(session.ask("2", "null"))).isEqualTo("null");
    assertThatThrownBy(() -> get(session.ask("3", "a")))
        .isInstanceOf(SessionException.TurnFailed.class)
        .hasStackTraceContaining("SQL");
    assertThatThrownBy(() -> get(session.ask("4", "throws")))
        .hasMessageContaining("IOException: no");
    assertThatThrownBy(() -> get(session.ask("5", "large"))).hasMessageContaining("too large");
    assertThat(sql.queryForList("SELECT name FROM payment", String.class))
        .containsExactlyInAnyOrder("a", "null");
    assertThat(sql.queryForObject("SELECT COUNT(*) FROM holdfast_transaction", Integer.class))
        .isEqualTo(2);
  }

  @Test
  void aLostAnswerToTheCommitLeavesOneRowAndNoDoubt() throws Exception {
    JdbcPayments payments = onPostgres();
    for (String fault : JdbcPayments.FAULTS) {
      AtomicInteger connections = new AtomicInteger();
      AtomicInteger runs = new AtomicInteger();
      try (ServerSocket relay = payments.openRelay(fault)) {
        // The first connection makes sure of the table, and the second does the work.
        Transactions database =
            Transactions.on(
                new DriverManagerDataSource(payments.database().url()) {
                  @Override
                  public Connection getConnection() throws SQLException {
                    return connections.incrementAndGet() == 2
                        ? payments
                            .sourceAt(relay.getLocalPort(), Duration.ofSeconds(1))
                            .getConnection()
                        : super.getConnection();
                  }
                });
        Session<String, String> session =
            node.session(
                "lost-" + fault,
                (turn, name) ->
                    turn.transaction(
                        "pay",
                        database,
                        name,
                        String.class,
                        (connection, input) -> insert(connection, input) + runs.incrementAndGet()));
        assertThat(get(session.ask("1", fault))).isEqualTo("paid " + fault + 1);
        assertThat(node.history(session.id()))
            .anyMatch(line -> line.contains("OutcomeUnknownException"));
      }
    }
    assertThat(payments.paid()).containsExactlyElementsOf(JdbcPayments.FAULTS);
  }

  @Test
  void springsTransactionTakesInItsOwnTemplatesAndACommitThatIsRefusedFails() {
    JdbcPayments payments = onPostgres();
    payments
        .database()
        .update("ALTER TABLE payment ADD UNIQUE (name) DEFERRABLE INITIALLY DEFERRED");
    DataSource source = new DriverManagerDataSource(payments.database().url());
    TransactionTemplate template =
        new TransactionTemplate(new DataSourceTransactionManager(source));
    Transactions database =
        Transactions.managedBy(work ->
            template.executeWithoutResult(
                status -> work.accept(DataSourceUtils.getConnection(source))));
    Session<String, String> session =
        node.session(
            "spring",
            (turn, names) ->
                turn.transaction(
                    "pay",
                    database,
                    names,
                    String.class,
                    (connection, input) -> {
                      Stream.of(input.split(" "))
                          .forEach(name ->
                              new JdbcTemplate(source)
                                  .update("INSERT INTO payment VALUES (?)", name));
                      return "paid";
                    }));
    assertThat(get(session.ask("1", "a b"))).isEqualTo("paid");
    assertThatThrownBy(() -> get(session.ask("2", "c a")))
        .isInstanceOf(SessionException.TurnFailed.class)
        .hasStackTraceContaining("duplicate key");
    assertThat(payments.paid()).containsExactly("a", "b");
  }

  @Test
  void anAttemptThatWasGivenUpCannotCommitLateAndOneThatNeverAnswersFailsInTheEnd() {
    JdbcPayments payments = onPostgres();
    Semaphore connect = new Semaphore(0);

    DataSource source = new DriverManagerDataSource(payments.database().url());
    TransactionTemplate template =
        new TransactionTemplate(new DataSourceTransactionManager(source));
    Transactions slow =
        Transactions.managedBy(work -> {
          boolean sending =
              StackWalker.getInstance()
                      .walk(
                          frames -> frames.anyMatch(frame -> frame.getMethodName().equals("once")))
                  && connect.availablePermits() == 0;
          if (sending) {
            connect.acquireUninterruptibly();
            Thread.interrupted();
          }
          template.executeWithoutResult(
              status -> work.accept(DataSourceUtils.getConnection(source)));
        });
    Call<String> call =
        Call.of("pay", String.class)
            .withTimeout(Duration.ofMillis(150))
            .withRetries(1, Duration.ZERO);
    Session<String, String> session =
        node.session(
            "late", (turn, name) -> turn.transaction(call, slow, name, TransactionTest::insert));
    assertThatThrownBy(() -> get(session.ask("1", "late")))
        .hasMessageContaining("rolled back 6 times");
    connect.release(1000);
    eventually(() ->
        Thread.getAllStackTraces().values().stream()
            .flatMap(Stream::of)
            .noneMatch(frame -> frame.getClassName().endsWith("TransactionTable")));
    assertThat(payments.paid()).isEmpty();
  }

  @Test
  void aCancelledTransactionWhoseDatabaseIsAwayKeepsItsPauses() {
    Transactions away =
        Transactions.managedBy(work -> {
          throw new SQLException("refused", "08001");
        });
    Session<String, String> session =
        node.session(
            "away",
            (turn, name) ->
                turn.transaction(
                    Call.of("pay", String.class).withRetries(1, Duration.ofMinutes(1)),
                    away,
                    name,
                    TransactionTest::insert));
    get(session.submit("1", ""));
    node.awaitStatus(session.id(), SessionStatus.WAITING);
    get(node.operations.cancel(session.id(), "ops", ""));
    node.awaitStatus(session.id(), SessionStatus.WAITING);
    assertThat(node.history(session.id()))
        .filteredOn(line -> line.contains("next attempt"))
        .hasSize(2);
  }
}
