package dev.holdfast.persistence.internal.sql;

import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreUnavailableException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** H2 has no way round a page that it cannot parse, so that makes the whole store unavailable. */
final class H2Structure implements Structure {
  private final Database database;

  H2Structure(Database database) {
    this.database = database;
  }

  @Override
  public List<Fault> check(Table table) {
    return database.readFrozen(sql -> {
      String schema = sql.dialect().schema();
      return sql
          .list(
              "SELECT INDEX_NAME, LISTAGG(COLUMN_NAME, ', ') WITHIN GROUP (ORDER BY ORDINAL_POSITION) FROM INFORMATION_SCHEMA.INDEX_COLUMNS WHERE TABLE_SCHEMA = COALESCE(?, CURRENT_SCHEMA) AND TABLE_NAME = ? GROUP BY INDEX_NAME",
              row -> Map.entry(row.getString(1), row.getString(2)),
              schema.isEmpty() ? null : schema,
              table.sqlName())
          .stream()
          .filter(index -> missesRows(sql, table, index.getKey(), index.getValue()))
          .map(index -> Fault.index(table, index.getValue()))
          .toList();
    });
  }

  private static boolean missesRows(Sql sql, Table table, String index, String key) {
    String same = key.replaceAll("\\w+", "i.$0 IS NOT DISTINCT FROM h.$0").replace(",", " AND");
    return sql.first(
            "SELECT 1 FROM @%1$s h USE INDEX () WHERE NOT EXISTS (SELECT 1 FROM @%1$s i USE INDEX (%2$s) WHERE %3$s AND i._ROWID_ + 0 = h._ROWID_) LIMIT 1"
                .formatted(table.sqlName(), index, same),
            row -> true)
        .isPresent();
  }

  /** No row can crash H2. */
  @Override
  public void avoidBadRows(Table table) {}

  @Override
  public long bytes(Table table) {
    return database
        .read(sql ->
            sql.first(
                "SELECT DISK_SPACE_USED(?)",
                row -> row.getLong(1),
                sql.dialect().translate("@" + table.sqlName())))
        .orElseThrow();
  }

  @Override
  public Optional<String> missingGrant() {
    return Optional.empty();
  }

  /** H2 copies a table whenever its columns change. */
  @Override
  public List<Fault> rewrite(Table table, boolean forced) {
    database.change(sql -> {
      sql.update(
          "ALTER TABLE @" + table.sqlName() + " ADD COLUMN IF NOT EXISTS holdfast_rewrite BOOLEAN");
      sql.update("ALTER TABLE @" + table.sqlName() + " DROP COLUMN holdfast_rewrite");
    });
    return List.of();
  }

  static Optional<String> moveAside(StoreLocation location, String suffix) {
    String name =
        org.h2.store.fs.FilePath.get(
                location.url().replaceFirst("^jdbc:h2:(file:)?", "").replaceFirst(";.*", ""))
            .toRealPath()
            .toString();
    Path file = Path.of(name + ".mv.db");
    try {
      Optional<String> aside = Optional.empty();
      if (Files.exists(file)) {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
          if (channel.tryLock() == null) {
            throw new StoreUnavailableException(
                "Another process has the store at " + location + " open");
          }
        } catch (OverlappingFileLockException own) {
          // H2 can keep its lock on a file that it failed to open.
        }
        aside = Optional.of(Files.move(file, Path.of(file + "." + suffix)).toString());
      }
      Files.deleteIfExists(H2Witness.beside(name, location));
      return aside;
    } catch (IOException e) {
      throw new StoreUnavailableException("Cannot move " + file + " aside: " + e, e);
    }
  }

  @Override
  public void reindex(Table table) {
    rewrite(table, false);
  }
}
