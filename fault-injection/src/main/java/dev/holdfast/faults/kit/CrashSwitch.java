package dev.holdfast.faults.kit;

import dev.holdfast.faults.internal.Proxies;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.internal.record.RecordCodec;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * All that joins one node to the world: its database and its calls. Once it is cut nothing gets
 * through, which from outside is the death of the process.
 */
final class CrashSwitch {
  /** Unwinds a dead node's threads. An Error, so that agent code lets it pass. */
  static final class Cut extends Error {
    private static final long serialVersionUID = 1;

    Cut() {
      super("The test kit has crashed this node", null, false, false);
    }
  }

  static final String BEFORE_COMMIT = "before the commit of entry";
  static final String AFTER_COMMIT = "after the commit of entry";

  private static final long NO_APPEND = -1;

  private final Predicate<String> crashesAt;
  private final boolean underCrashTest;
  private final AtomicInteger callsInFlight = new AtomicInteger();

  private volatile boolean cut;

  /**
   * {@code crashesAt} hears of each boundary, and says whether to die there; null outside a crash
   * test.
   */
  CrashSwitch(@Nullable Predicate<String> crashesAt) {
    this.crashesAt = crashesAt == null ? boundary -> false : crashesAt;
    this.underCrashTest = crashesAt != null;
  }

  boolean isUnderCrashTest() {
    return underCrashTest;
  }

  synchronized void cut() {
    cut = true;
  }

  boolean isCut() {
    return cut;
  }

  /** Whether a step or a tool that began before the cut is still running. */
  boolean hasCallsInFlight() {
    return callsInFlight.get() > 0;
  }

  synchronized void pass(String boundary) {
    cut = cut || crashesAt.test(boundary);
    check();
  }

  void check() {
    if (cut) {
      throw new Cut();
    }
  }

  <T> T call(Callable<T> work) throws Exception {
    callsInFlight.incrementAndGet();
    try {
      check();
      return work.call();
    } finally {
      callsInFlight.decrementAndGet();
    }
  }

  DataSource wrap(DataSource database) {
    return Proxies.of(
        DataSource.class,
        (proxy, method, arguments) -> {
          if (!method.getName().equals("getConnection")) {
            return Proxies.forward(database, method, arguments);
          }
          refuseIfCut();
          return wrap(database.getConnection());
        });
  }

  private Connection wrap(Connection connection) {
    // Where the journal ended when this transaction began to append to it.
    AtomicLong appendsAfter = new AtomicLong(NO_APPEND);
    return Proxies.of(
        Connection.class,
        (proxy, method, arguments) -> {
          if (method.getName().equals("commit")) {
            commit(connection, appendsAfter.getAndSet(NO_APPEND));
            return null;
          }
          if (method.getName().equals("prepareStatement")) {
            refuseIfCut();
            if (underCrashTest
                && arguments[0].toString().startsWith("INSERT INTO \"event_journal\"")) {
              appendsAfter.compareAndSet(NO_APPEND, lastOrdering(connection));
            }
          }
          return Proxies.forward(connection, method, arguments);
        });
  }

  /**
   * A commit has two boundaries for each entry in it. Timing decides which entries share a commit,
   * so counting commits could pass over some.
   */
  private synchronized void commit(Connection connection, long appendsAfter) throws SQLException {
    int entries = appendsAfter == NO_APPEND ? 0 : entriesAfter(connection, appendsAfter);
    for (int entry = 0; entry < entries; entry++) {
      cut = cut || crashesAt.test(BEFORE_COMMIT);
    }
    refuseIfCut();
    connection.commit();
    for (int entry = 0; entry < entries; entry++) {
      cut = cut || crashesAt.test(AFTER_COMMIT);
    }
    refuseIfCut();
  }

  private static long lastOrdering(Connection connection) throws SQLException {
    try (Statement query = connection.createStatement();
        ResultSet row = query.executeQuery("SELECT MAX(\"ordering\") FROM \"event_journal\"")) {
      return row.next() ? row.getLong(1) : 0;
    }
  }

  /** An event of another persistent actor counts as one. */
  private static int entriesAfter(Connection connection, long ordering) throws SQLException {
    int entries = 0;
    try (Statement query = connection.createStatement();
        ResultSet rows =
            query.executeQuery(
                "SELECT \"persistence_id\", \"event_payload\" FROM \"event_journal\" WHERE \"ordering\" > "
                    + ordering)) {
      while (rows.next()) {
        entries +=
            SessionId.ofStream(rows.getString(1)).isPresent()
                ? RecordCodec.decode(rows.getBytes(2)).size()
                : 1;
      }
    }
    return entries;
  }

  private void refuseIfCut() throws SQLException {
    if (cut) {
      throw new SQLException("The test kit has crashed this node", "08006");
    }
  }
}
