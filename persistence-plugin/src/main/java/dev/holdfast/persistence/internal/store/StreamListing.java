package dev.holdfast.persistence.internal.store;

import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Describes streams by their heads, each verified first. */
final class StreamListing {
  private final Ledger ledger;

  StreamListing(Ledger ledger) {
    this.ledger = ledger;
  }

  Optional<StreamInfo> stream(String streamId) {
    return ledger
        .database()
        .read(sql ->
            Optional.ofNullable(HeadTable.find(sql, List.of(streamId)).get(streamId))
                .map(this::describe)
                .or(() -> {
                  String damage = QuarantineTable.halted(sql, List.of(streamId)).get(streamId);
                  boolean headless =
                      damage != null || !EventTable.present(sql, List.of(streamId)).isEmpty();
                  // The head is read again, since the stream may have been created since
                  // the first read.
                  return headless
                      ? Optional.of(
                          HeadTable.find(sql, streamId)
                              .map(head -> describe(new HeadTable.Entry(head, damage)))
                              .orElseGet(
                                  () -> unknown(streamId, damage == null ? "head: gap" : damage)))
                      : Optional.empty();
                }));
  }

  List<StreamInfo> streams(String after, int limit) {
    return describe(sql -> HeadTable.page(sql, after, limit));
  }

  List<StreamInfo> streamsWithStatus(String label, String after, int limit) {
    return describe(sql -> HeadTable.withStatus(sql, label, after, limit));
  }

  List<StreamInfo> streamsDue(Instant now, @Nullable StreamInfo after, int limit) {
    Instant from = after == null ? null : after.status().wakeAt();
    return describe(sql ->
        HeadTable.due(
            sql,
            now.toEpochMilli(),
            from == null ? Long.MIN_VALUE : from.toEpochMilli(),
            after == null ? "" : after.id(),
            limit));
  }

  List<StreamInfo> quarantined(String after, int limit) {
    return ledger
        .database()
        .read(sql -> {
          List<QuarantineTable.Entry> entries = QuarantineTable.page(sql, after, limit, true);
          Map<String, HeadTable.Entry> heads =
              HeadTable.find(sql, entries.stream().map(QuarantineTable.Entry::streamId).toList());
          return entries.stream()
              .map(entry ->
                  Optional.ofNullable(heads.get(entry.streamId()))
                      .map(head -> describe(new HeadTable.Entry(head.head(), entry.damage())))
                      .orElseGet(() -> unknown(entry.streamId(), entry.damage())))
              .toList();
        });
  }

  private List<StreamInfo> describe(Function<Sql, List<HeadTable.Entry>> query) {
    return ledger.database().read(query).stream().map(this::describe).toList();
  }

  private StreamInfo describe(HeadTable.Entry entry) {
    Head head = entry.head();
    if (!ledger.verifies(head)) {
      // The wake-up time is kept only because paging needs it.
      return new StreamInfo(
          head.streamId(),
          0,
          0,
          Instant.EPOCH,
          new StreamStatus(
              null, head.wakeAt() == null ? null : Instant.ofEpochMilli(head.wakeAt())),
          false,
          null,
          entry.quarantine() == null ? "head: flip" : entry.quarantine());
    }
    return new StreamInfo(
        head.streamId(),
        head.sequence(),
        head.deletedTo(),
        Instant.ofEpochMilli(head.timestamp()),
        head.streamStatus(),
        head.erased(),
        head.erasedBy(),
        entry.quarantine());
  }

  private static StreamInfo unknown(String streamId, String damage) {
    return new StreamInfo(streamId, 0, 0, Instant.EPOCH, StreamStatus.NONE, false, null, damage);
  }

  long countStreams() {
    return ledger.database().read(HeadTable::count);
  }
}
