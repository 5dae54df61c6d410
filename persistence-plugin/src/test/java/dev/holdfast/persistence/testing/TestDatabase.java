package dev.holdfast.persistence.testing;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One database, and plain JDBC access to it that goes round the plugin. */
public record TestDatabase(Backend backend, StoreLocation location) {

  /** Creates the database {@code name} on the server at {@code serverUrl}. */
  public static TestDatabase onServer(String serverUrl, String name) {
    new TestDatabase(Backend.POSTGRESQL, StoreLocation.of(serverUrl))
        .update("CREATE DATABASE " + name);
    return new TestDatabase(
        Backend.POSTGRESQL,
        StoreLocation.of(serverUrl.replaceFirst("(//[^/]*/)[^?]*", "$1" + name)));
  }

  /** The database at {@code url}, for a process that was told where it is. */
  public static TestDatabase at(String url) {
    return new TestDatabase(
        url.startsWith("jdbc:h2:") ? Backend.H2 : Backend.POSTGRESQL, StoreLocation.of(url));
  }

  public String url() {
    return location.url();
  }

  public StoreSettings settings() {
    return StoreSettings.at(location);
  }

  /** Selects the plugin, on this database. */
  public Config config() {
    return ConfigFactory.parseMap(
        Map.of(
            "holdfast.store.url",
            url(),
            "pekko.persistence.journal.plugin",
            HoldfastPlugin.JOURNAL,
            "pekko.persistence.snapshot-store.plugin",
            HoldfastPlugin.SNAPSHOT_STORE));
  }

  public Connection connect() throws SQLException {
    return DriverManager.getConnection(url());
  }

  /**
   * Runs SQL with upper-case keywords and lower-case names, and returns the number of rows changed.
   */
  public int update(String sql, Object... arguments) {
    try (Connection connection = connect();
        PreparedStatement statement = prepare(connection, sql, arguments)) {
      return statement.executeUpdate();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The first column of each row. */
  public <T> List<T> query(Class<T> type, String sql, Object... arguments) {
    try (Connection connection = connect();
        PreparedStatement statement = prepare(connection, sql, arguments);
        ResultSet rows = statement.executeQuery()) {
      List<T> values = new ArrayList<>();
      while (rows.next()) {
        values.add(type == byte[].class ? type.cast(rows.getBytes(1)) : rows.getObject(1, type));
      }
      return values;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private PreparedStatement prepare(Connection connection, String sql, Object[] arguments)
      throws SQLException {
    PreparedStatement statement =
        connection.prepareStatement(
            backend == Backend.H2 ? sql.replaceAll("\\b[a-z]\\w*", "\"$0\"") : sql);
    for (int i = 0; i < arguments.length; i++) {
      statement.setObject(i + 1, arguments[i]);
    }
    return statement;
  }
}
