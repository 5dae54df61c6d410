package dev.holdfast.persistence.internal.sql;

import java.util.List;
import java.util.Locale;

/** The tables of a store, with the keys of their indexes. Each key tells all rows apart. */
public enum Table {
  EVENT_JOURNAL("persistence_id, sequence_number", "ordering"),
  EVENT_TAG("event_id, tag", "tag, event_id"),
  SNAPSHOT("persistence_id, sequence_number"),
  HOLDFAST_HEAD("persistence_id", "status, persistence_id", "wake_at, persistence_id"),
  HOLDFAST_QUARANTINE("persistence_id"),
  HOLDFAST_RECEIPT("id", "persistence_id, id"),
  HOLDFAST_STORE("only_row"),
  HOLDFAST_SCHEMA("version"),
  HOLDFAST_LEASE("id"),
  HOLDFAST_SHARE("name, process");

  @SuppressWarnings("ImmutableEnumChecker") // List.of makes an immutable list.
  final List<String> keys;

  Table(String... keys) {
    this.keys = List.of(keys);
  }

  public String sqlName() {
    return name().toLowerCase(Locale.ROOT);
  }
}
