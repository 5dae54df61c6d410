package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.archive.SessionSummary;
import java.io.BufferedReader;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * A real process, killed with calls behind a limit and with a transaction at each of its points.
 */
class KilledNodeTest {
  private static final int SESSIONS = 40;
  private static final List<String> POINTS =
      List.of("before-begin", "before-write", "before-commit", "after-commit");
  private static final String SETTINGS = "holdfast.sessions.lease = 3s";

  /** {@code at} hears of each point, and of each call that is sent. */
  private static Sessions<String, String> shop(
      TestNode node, TestDatabase database, Consumer<String> at) {
    Call<String> send = Call.of("send", String.class).withLimit(Limit.atOnce("vendor", 5));
    DataSource source = new DriverManagerDataSource(database.url());
    TransactionTemplate template =
        new TransactionTemplate(new DataSourceTransactionManager(source));
    return node.agent(
        "shop",
        (turn, request) -> {
          if (!POINTS.contains(request)) {
            return turn.effect(
                send,
                request,
                (input, key) -> {
                  at.accept("sent");
                  return "sent";
                });
          }
          Consumer<String> reached =
              point -> {
                if (point.equals(request)) {
                  at.accept(point);
                }
              };
          AtomicBoolean written = new AtomicBoolean();

          Transactions watched =
              Transactions.managedBy(work -> {
                reached.accept("before-begin");
                template.executeWithoutResult(status -> {
                  work.accept(DataSourceUtils.getConnection(source));
                  if (written.get()) {
                    reached.accept("before-commit");
                  }
                });
                if (written.get()) {
                  reached.accept("after-commit");
                }
              });
          return turn.transaction(
              "pay",
              watched,
              request,
              String.class,
              (connection, input) -> {
                reached.accept("before-write");
                written.set(true);
                return TransactionTest.insert(connection, input);
              });
        });
  }

  public static void main(String[] arguments) {
    TestDatabase database = TestDatabase.at(arguments[0]);
    Sessions<String, String> sessions =
        shop(
            new TestNode(database, SETTINGS),
            database,
            point -> {
              System.out.println(point);
              new Semaphore(0).acquireUninterruptibly();
            });
    names().forEach(name -> get(sessions.get(name).submit("1", name)));
    System.out.println("submitted");
  }

  private static List<String> names() {
    return Stream.concat(POINTS.stream(), IntStream.range(0, SESSIONS).mapToObj(Integer::toString))
        .toList();
  }

  @Test
  @Tag("long")
  void onlyTheCallsThatWereSentAreInDoubtAndEachTransactionLeavesOneRow(@TempDir Path folder)
      throws Exception {
    Assumptions.assumeTrue(Backend.available().contains(Backend.POSTGRESQL));
    TestDatabase database = Backend.POSTGRESQL.create(folder);
    JdbcPayments payments = new JdbcPayments(database);
    Process process =
        new ProcessBuilder(
                ChildJvm.command(
                    List.of("-XX:TieredStopAtLevel=1"), KilledNodeTest.class, database.url()))
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try (BufferedReader output = process.inputReader(UTF_8)) {
      assertThat(output.lines().limit(POINTS.size() + 6))
          .containsAll(POINTS)
          .contains("submitted")
          .filteredOn("sent"::equals)
          .hasSize(5);
    } finally {
      process.destroyForcibly().waitFor();
    }
    assertThat(payments.paid()).containsExactly("after-commit");

    List<String> again = new CopyOnWriteArrayList<>();
    try (TestNode node = new TestNode(database, SETTINGS)) {
      Sessions<String, String> sessions = shop(node, database, again::add);
      eventually(() ->
          node.read(archive -> archive.sessions(SessionStatus.IDLE, "shop/", null, 100)).size()
              == POINTS.size() + SESSIONS - 5);
      assertThat(
              node.<List<SessionSummary>>read(
                  archive -> archive.sessions(SessionStatus.IN_DOUBT, "shop/", null, 100)))
          .hasSize(5);
      assertThat(again).filteredOn("sent"::equals).hasSize(SESSIONS - 5);
      POINTS.forEach(
          point -> assertThat(get(sessions.get(point).ask("1", point))).isEqualTo("paid " + point));
      assertThat(payments.paid()).containsExactlyInAnyOrderElementsOf(POINTS);
    }
  }
}
