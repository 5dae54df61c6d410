package dev.holdfast.session;

import dev.holdfast.session.internal.transaction.TransactionTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;
import javax.sql.DataSource;

/**
 * The application's own database, for {@link Calls#transaction}. Make one for each database, and
 * keep it. It needs the table {@code holdfast_transaction} there, and creates it if it may.
 */
public final class Transactions {
  /** Runs work in a new transaction, which it commits, or rolls back if the work throws. */
  @FunctionalInterface
  public interface Manager {
    void inTransaction(Consumer<Connection> work) throws Exception;
  }

  private final TransactionTable table;

  private final boolean managed;

  private Transactions(Manager manager, boolean managed) {
    this.managed = managed;
    this.table = new TransactionTable(manager);
  }

  public static Transactions on(DataSource database) {
    return new Transactions(
        work -> {
          try (Connection connection = database.getConnection()) {
            boolean autoCommit = connection.getAutoCommit();
            connection.setAutoCommit(false);
            try {
              work.accept(connection);
              connection.commit();
            } catch (SQLException | RuntimeException | Error e) {
              rollBack(connection, e);
              throw e;
            }
            connection.setAutoCommit(autoCommit);
          }
        },
        false);
  }

  /** For a framework's transactions, which the work then joins through the framework. */
  public static Transactions managedBy(Manager manager) {
    return new Transactions(manager, true);
  }

  /** Whether work can join it through a framework, without being handed its connection. */
  public boolean isManaged() {
    return managed;
  }

  private static void rollBack(Connection connection, Throwable cause) {
    try {
      connection.rollback();
    } catch (SQLException e) {
      cause.addSuppressed(e);
    }
  }

  /** For Holdfast's own use. */
  public TransactionTable table() {
    return table;
  }
}
