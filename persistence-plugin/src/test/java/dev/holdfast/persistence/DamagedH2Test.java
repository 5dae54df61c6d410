package dev.holdfast.persistence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.internal.sql.Database;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.persistence.testing.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.h2.engine.SessionLocal;
import org.h2.index.Cursor;
import org.h2.jdbc.JdbcConnection;
import org.h2.table.Table;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Damage that H2 reports as something else still leads to the remedy. */
class DamagedH2Test {
  private static final String REMEDY = "its file is damaged, so run holdfast rebuild";

  @TempDir Path folder;
  private TestDatabase database;

  @BeforeEach
  void fill() {
    database = TestDatabase.at(StoreLocation.of(folder).url());
    try (TestNode node = TestNode.on(database)) {
      node.write(
              List.of(
                  IntStream.rangeClosed(1, 200)
                      .mapToObj(number ->
                          TestNode.event("a", number, "private-" + number + "-" + "x".repeat(1000)))
                      .toList()))
          .join();
    }
  }

  @Test
  void aZeroedPageIsNotAGeneralError() throws IOException {
    try (Store store = Store.open(StoreSettings.at(database.location()), Access.WRITE)) {
      assertThat(store.verify(_ -> {}).isClean()).isTrue();
    }
    Path file = folder.resolve("holdfast.mv.db");
    byte[] bytes = Files.readAllBytes(file);
    // More than a page of H2's, so that one loses its header.
    Pattern.compile("private-100-")
        .matcher(new String(bytes, ISO_8859_1))
        .results()
        .forEach(found -> Arrays.fill(bytes, found.start(), found.start() + 32_768, (byte) 0));
    Files.write(file, bytes);

    try (Store store = Store.open(StoreSettings.at(database.location()), Access.WRITE)) {
      assertThatThrownBy(() -> store.verify(_ -> {})).hasMessageContaining(REMEDY);
    }
  }

  @Test
  void aRowThatAnIndexLacksIsNotALockTimeout() throws SQLException {
    try (Database store = Database.open(database.location(), 1, Access.WRITE);
        Connection connection = database.connect()) {
      store.change(sql ->
          assertThat(sql.update("DELETE FROM @event_journal WHERE sequence_number = 200")).isOne());
      SessionLocal session = (SessionLocal) connection.unwrap(JdbcConnection.class).getSession();
      Table table = session.getDatabase().getMainSchema().getTableOrView(session, "event_journal");
      Cursor rows = table.getScanIndex(session).find(session, null, null, false);
      assertThat(rows.next()).isTrue();
      table.getIndexes().stream()
          .filter(index -> !index.isRowIdIndex())
          .forEach(index -> index.remove(session, rows.get()));
      session.commit(false);

      assertThatThrownBy(() -> store.change(sql -> sql.update("DELETE FROM @event_journal")))
          .hasMessageContaining(REMEDY)
          .hasNoCause();
    }
  }
}
