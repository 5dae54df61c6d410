package dev.holdfast.faults.kit;

import dev.holdfast.faults.internal.Proxies;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * All that joins one node to the world: its database and its calls. Once it is cut nothing gets
 * through, which from outside is the death of the process.
 */
final class Lifeline {
  /** Unwinds a dead node's threads. An Error, so that agent code lets it pass. */
  static final class Cut extends Error {
    private static final long serialVersionUID = 1;

    Cut() {
      super("The test kit has crashed this node", null, false, false);
    }
  }

  static final String BEFORE_COMMIT = "before commit";
  static final String AFTER_COMMIT = "after commit";

  private final Predicate<String> crashesAt;
  private final boolean underCrashTest;
  private final AtomicInteger callsInFlight = new AtomicInteger();

  private volatile boolean cut;

  /**
   * {@code crashesAt} hears of each boundary, and says whether to die there; null outside a crash
   * test.
   */
  Lifeline(@Nullable Predicate<String> crashesAt) {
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
    AtomicBoolean appends = new AtomicBoolean();
    return Proxies.of(
        Connection.class,
        (proxy, method, arguments) -> {
          if (method.getName().equals("commit")) {
            commit(connection, appends.getAndSet(false));
            return null;
          }
          if (method.getName().equals("prepareStatement")) {
            refuseIfCut();
            appends.compareAndSet(
                false, arguments[0].toString().startsWith("INSERT INTO \"event_journal\""));
          }
          return Proxies.forward(connection, method, arguments);
        });
  }

  private synchronized void commit(Connection connection, boolean appends) throws SQLException {
    cut = cut || (appends && crashesAt.test(BEFORE_COMMIT));
    refuseIfCut();
    connection.commit();
    if (appends) {
      cut = crashesAt.test(AFTER_COMMIT);

      refuseIfCut();
    }
  }

  private void refuseIfCut() throws SQLException {
    if (cut) {
      throw new SQLException("The test kit has crashed this node", "08006");
    }
  }
}
