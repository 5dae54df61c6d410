package dev.holdfast.faults.storage;

import java.util.Locale;

/** Names one stored record by the key that it has now. */
public record Row(Table table, String streamId, long sequence) {
  /** The tables of sealed records. */
  public enum Table {
    EVENT("event_journal"),
    SNAPSHOT("snapshot"),
    HEAD("holdfast_head");
    final String sqlName;

    Table(String sqlName) {
      this.sqlName = sqlName;
    }
  }

  public static Row event(String streamId, long sequence) {
    return new Row(Table.EVENT, streamId, sequence);
  }

  /** A base or a delta. */
  public static Row snapshot(String streamId, long sequence) {
    return new Row(Table.SNAPSHOT, streamId, sequence);
  }

  public static Row head(String streamId) {
    return new Row(Table.HEAD, streamId, 0);
  }

  @Override
  public String toString() {
    return table.name().toLowerCase(Locale.ROOT)
        + (table == Table.HEAD ? "" : " " + sequence)
        + " of "
        + streamId;
  }
}
