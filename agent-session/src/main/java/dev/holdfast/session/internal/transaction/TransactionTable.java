package dev.holdfast.session.internal.transaction;

import static java.util.Objects.requireNonNull;

import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.Transactions;
import dev.holdfast.session.internal.failure.Outcomes;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The SQL of {@code holdfast_transaction}. A transaction begins by inserting its effect's key, and
 * ends by storing its result there. So no second one can commit, and the row says what became of
 * the first. An attempt that was found not to have committed gets a row too, which keeps it from
 * committing late.
 */
public final class TransactionTable {
  private static final String CREATE =
      "CREATE TABLE IF NOT EXISTS holdfast_transaction (effect_key VARCHAR(64) PRIMARY KEY, result TEXT, created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL)";
  private static final String INSERT = "INSERT INTO holdfast_transaction (effect_key) VALUES (?)";

  private static final String DELETE = "DELETE FROM holdfast_transaction WHERE effect_key = ?";

  /** The SQLSTATE class of a duplicate key. */
  private static final String DUPLICATE = "23";

  /** Work that gives JSON. */
  public interface Work {
    String run(Connection connection) throws Exception;
  }

  /** Carries a checked exception through the manager, which rolls back for an unchecked one. */
  private static final class RolledBack extends RuntimeException {
    private static final long serialVersionUID = 1;

    RolledBack(Exception cause) {
      super(cause);
    }
  }

  private final Transactions.Manager manager;
  private volatile boolean exists;

  public TransactionTable(Transactions.Manager manager) {
    this.manager = manager;
  }

  /**
   * The result under {@code key}, from this run of {@code work} or an earlier one.
   *
   * @throws NotPerformedException if it is known to have been rolled back, for a reason other than
   *     a lost connection
   */
  public String once(String key, long attempt, Work work) throws Exception {
    AtomicBoolean worked = new AtomicBoolean();
    try {
      return transaction(connection -> {
        update(connection, INSERT, key);
        update(connection, INSERT, barOf(key, attempt));
        update(connection, DELETE, barOf(key, attempt));
        worked.set(true);
        String result = work.run(connection);
        update(
            connection,
            "UPDATE holdfast_transaction SET result = ? WHERE effect_key = ?",
            result,
            key);
        return result;
      });
    } catch (Exception e) {
      if (Outcomes.lostTheDatabase(e)) {
        throw new OutcomeUnknownException("The database did not answer", e);
      }
      Optional<String> committed =
          worked.get() || isDuplicate(e) ? find(key, null) : Optional.empty();
      return committed.orElseThrow(() ->
          e instanceof NotPerformedException own
              ? own
              : new NotPerformedException(e.toString(), e));
    }
  }

  /**
   * Empty if nothing was committed under {@code key}, in which case {@code attempt} never will. The
   * insert waits for a transaction that is still open.
   */
  public Optional<String> find(String key, @Nullable Long attempt) throws Exception {
    try {
      transaction(connection -> {
        update(connection, INSERT, key);
        update(connection, DELETE, key);
        if (attempt != null) {
          update(connection, DELETE, barOf(key, attempt));
          update(connection, INSERT, barOf(key, attempt));
        }
        return "";
      });
      return Optional.empty();
    } catch (Exception e) {
      if (!isDuplicate(e)) {
        throw e;
      }
    }
    return Optional.of(
        transaction(connection -> {
          try (PreparedStatement query =
              connection.prepareStatement(
                  "SELECT result FROM holdfast_transaction WHERE effect_key = ?")) {
            query.setString(1, key);
            try (ResultSet row = query.executeQuery()) {
              row.next();
              // Only work that has committed by itself leaves none.
              return Objects.requireNonNullElse(row.getString(1), "null");
            }
          }
        }));
  }

  private static String barOf(String key, long attempt) {
    return key.substring(0, 40) + "@" + attempt;
  }

  private String transaction(Work work) throws Exception {
    if (!exists) {
      create();
    }
    return managed(work);
  }

  /** A user who may not create tables can still use one that is there. */
  private void create() throws Exception {
    try {
      managed(connection -> update(connection, CREATE));
    } catch (Exception refused) {
      try {
        managed(connection -> update(connection, "DELETE FROM holdfast_transaction WHERE 1 = 0"));
      } catch (Exception missing) {
        refused.addSuppressed(missing);
        throw refused;
      }
    }
    exists = true;
  }

  private String managed(Work work) throws Exception {
    AtomicReference<String> result = new AtomicReference<>();
    try {
      manager.inTransaction(connection -> {
        try {
          if (connection.getAutoCommit()) {
            throw new IllegalStateException(
                "The manager gave a connection that is in no transaction");
          }
          result.set(work.run(connection));
        } catch (Exception e) {
          throw new RolledBack(e);
        }
      });
    } catch (RolledBack e) {
      throw (Exception) requireNonNull(e.getCause());
    }
    return requireNonNull(result.get(), "The manager did not run the work");
  }

  private static String update(Connection connection, String sql, String... values)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int index = 0; index < values.length; index++) {
        statement.setString(index + 1, values[index]);
      }
      statement.executeUpdate();
    }
    return "";
  }

  private static boolean isDuplicate(Exception thrown) {
    return thrown instanceof SQLException sql
        && String.valueOf(sql.getSQLState()).startsWith(DUPLICATE);
  }
}
