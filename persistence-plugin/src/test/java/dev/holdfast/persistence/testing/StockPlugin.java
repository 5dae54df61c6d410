package dev.holdfast.persistence.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;

/** Unmodified pekko-persistence-jdbc, to adopt from and to compare with. */
public final class StockPlugin {
  private StockPlugin() {}

  /** Creates the stock tables with the stock script, and selects the stock plugin on them. */
  public static Config install(TestDatabase database) {
    boolean h2 = database.backend() == Backend.H2;
    String script =
        h2 ? "/schema/h2/h2-create-schema.sql" : "/schema/postgres/postgres-create-schema.sql";
    try (InputStream ddl = StockPlugin.class.getResourceAsStream(script);
        Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      for (String sql : new String(ddl.readAllBytes(), UTF_8).strip().split(";", -1)) {
        statement.execute(sql);
      }
    } catch (IOException | SQLException e) {
      throw new IllegalStateException(e);
    }
    return ConfigFactory.parseMap(
        Map.of(
            "pekko.persistence.journal.plugin", "jdbc-journal",
            "pekko.persistence.snapshot-store.plugin", "jdbc-snapshot-store",
            "jdbc-journal.use-shared-db", "slick",
            "jdbc-snapshot-store.use-shared-db", "slick",
            "pekko-persistence-jdbc.shared-databases.slick",
                Map.of(
                    "profile",
                    h2 ? "slick.jdbc.H2Profile$" : "slick.jdbc.PostgresProfile$",
                    "db",
                    Map.of(
                        "url",
                        database.url(),
                        "driver",
                        h2 ? "org.h2.Driver" : "org.postgresql.Driver",
                        "numThreads",
                        16,
                        "maxConnections",
                        16,
                        "minConnections",
                        1,
                        "queueSize",
                        100_000))));
  }
}
