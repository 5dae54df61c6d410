package dev.holdfast.persistence.internal.sql;

import dev.holdfast.persistence.StoreLocation;
import java.util.List;
import java.util.Optional;

/** The pages and indexes that hold a table's rows. Damage to them lies below any seal. */
public interface Structure {
  /** A page or a row that cannot be read, or an index that disagrees with its table. */
  record Fault(String place, Kind kind) {
    public boolean isIndex() {
      return kind != Kind.ROWS;
    }

    static Fault index(Table table, String key) {
      return new Fault("index (" + key + ") of " + table.sqlName(), Kind.INDEX);
    }
  }

  /** What is faulty. */
  enum Kind {
    ROWS,
    INDEX,
    /** No query on the table can run. */
    BLOCKING_INDEX
  }

  /** A table of this size is rewritten in about a second. */
  long BRIEF_REWRITE_BYTES = 64 << 20;

  /** Reads every row, and looks it up in every index. Nothing for a table that does not exist. */
  List<Fault> check(Table table);

  /** Reads every row, so that later queries keep off those that cannot be read safely. */
  void avoidBadRows(Table table);

  /** About how much a rewrite has to copy. */
  long bytes(Table table);

  /** The statement that lets a rewrite read pages whose checksum fails; empty if none is needed. */
  Optional<String> missingGrant();

  /** Makes the table's indexes anew, which blocks writes to it. */
  void reindex(Table table);

  /**
   * Writes the table and its indexes anew, which blocks all other use of it.
   *
   * @param forced whether to leave out even many pages, or those of a disk that reports errors
   * @return what it could not read, and left out
   */
  List<Fault> rewrite(Table table, boolean forced);

  /**
   * Takes all tables out of use without reading them, and says where they now are. Empty if there
   * are none.
   */
  static Optional<String> moveAside(StoreLocation location) {
    String suffix = "damaged_" + System.currentTimeMillis();
    return location.dataSource() == null && location.url().startsWith("jdbc:h2:")
        ? H2Structure.moveAside(location, suffix)
        : PostgresStructure.moveAside(location, "holdfast_" + suffix);
  }
}
