package dev.holdfast.persistence.internal.query;

import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.internal.audit.Finding;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads the events of one tag in the order of their storing. */
final class TagQuery {
  private static final long PAGE_BYTES = 16 << 20;

  private final Inspector inspector;
  private final Ledger ledger;

  TagQuery(Inspector inspector) {
    this.inspector = inspector;
    this.ledger = inspector.ledger();
  }

  /**
   * Verified rows after ordering {@code after}. Stops short of damage, and fails if damage comes
   * first.
   */
  List<EventRow> page(String tag, long after, long upTo, long max) {
    List<EventRow> verified = new ArrayList<>();
    Optional<String> suspect =
        ledger
            .database()
            .read(sql -> {
              List<EventRow> rows = EventTable.tagged(sql, tag, after, upTo, max);
              Map<String, String> halted =
                  QuarantineTable.halted(
                      sql, rows.stream().map(EventRow::streamId).distinct().toList());
              long bytes = 0;
              for (int i = 0; i < rows.size() && bytes < PAGE_BYTES; i++) {
                EventRow row = EventTable.whole(sql, rows.get(i));
                if (halted.containsKey(row.streamId())
                    || !ledger.verifies(row)
                    || !row.tagSet().contains(tag)) {
                  return Optional.of(row.streamId());
                }
                verified.add(row);
                bytes += row.size();
              }
              return Optional.empty();
            });
    if (suspect.isEmpty() || !verified.isEmpty()) {
      return verified;
    }
    String streamId = suspect.get();
    inspector.usableHead(streamId);
    Optional<Finding> finding = inspector.report(streamId, null).stream().findFirst();
    if (finding.isPresent()) {
      throw new DamagedStreamException(finding.get().owner(), inspector.describe(finding.get()));
    }
    throw new StoreUnavailableException(
        "Stream " + streamId + " changed while tag " + tag + " was being read. Read it again.");
  }
}
