package dev.holdfast.faults.kit;

import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcConnectionPool;

/**
 * An H2 store in memory, which outlives the nodes that use it. All have the same id, so effects get
 * the same keys in every run.
 */
final class ScratchStore implements AutoCloseable {
  private static final int MAX_CONNECTIONS = 64;

  private final JdbcConnectionPool pool;
  private final String url = "jdbc:h2:mem:holdfast-" + UUID.randomUUID();

  private ScratchStore() {
    pool = JdbcConnectionPool.create(url + ";QUERY_CACHE_SIZE=64", "", "");
    pool.setMaxConnections(MAX_CONNECTIONS);
  }

  static ScratchStore create() {
    ScratchStore store = new ScratchStore();
    try (Connection connection = store.pool.getConnection();
        Statement statement = connection.createStatement()) {
      for (String sql : Template.SCRIPT) {
        statement.execute(sql);
      }
    } catch (SQLException e) {
      throw new IllegalStateException("The scratch store could not be created", e);
    }
    return store;
  }

  DataSource dataSource() {
    return pool;
  }

  StoreLocation location() {
    return StoreLocation.of(url).withDataSource(pool);
  }

  /** The database goes with its last connection. */
  @Override
  public void close() {
    pool.dispose();
  }

  private static final class Template {
    static final List<String> SCRIPT = script();

    private static List<String> script() {
      try (ScratchStore empty = new ScratchStore()) {
        Store.open(StoreSettings.at(empty.location()), Access.CREATE).close();
        try (Connection connection = empty.pool.getConnection();
            Statement statement = connection.createStatement();
            ResultSet rows = statement.executeQuery("SCRIPT NOPASSWORDS NOSETTINGS")) {
          List<String> script = new ArrayList<>();
          while (rows.next()) {
            script.add(rows.getString(1));
          }
          return script;
        }
      } catch (SQLException e) {
        throw new IllegalStateException("The scratch store could not be created", e);
      }
    }
  }
}
