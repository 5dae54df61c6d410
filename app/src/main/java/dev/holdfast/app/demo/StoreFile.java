package dev.holdfast.app.demo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.persistence.StoreLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.function.Consumer;

/** The file of the demo's store, while no node has it open. */
record StoreFile(Path folder) {
  Path path() {
    return folder.resolve("holdfast.mv.db");
  }

  /** The payload of the demo session's event or snapshot, unverified. */
  byte[] payload(String table, String column, long sequence) {
    String query =
        "SELECT \"%s\" FROM \"%s\" WHERE \"sequence_number\" = %d"
            .formatted(column, table, sequence);
    try (Connection connection =
            DriverManager.getConnection(
                StoreLocation.of(folder).url() + ";ACCESS_MODE_DATA=r;TRACE_LEVEL_FILE=0");
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(query)) {
      row.next();
      return row.getBytes(1);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Overwrites {@code payload} wherever the file holds it, outdated copies too. */
  void damage(byte[] payload, Consumer<byte[]> change) throws IOException {
    byte[] damaged = payload.clone();
    change.accept(damaged);
    Files.writeString(
        path(),
        Files.readString(path(), ISO_8859_1)
            .replace(new String(payload, ISO_8859_1), new String(damaged, ISO_8859_1)),
        ISO_8859_1);
  }
}
