package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.GroupAppend;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.internal.ledger.SnapshotRow;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.snapshot.Retention;
import dev.holdfast.persistence.internal.store.LedgerStore;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Writes known streams through the plugin's own append, with no actor system, and remembers what it
 * wrote.
 */
final class Histories {
  private final LedgerStore store;
  private final Ledger ledger;
  private final Random random;
  private final Map<String, List<byte[]>> payloads = new HashMap<>();

  Histories(LedgerStore store, long seed) {
    this.store = store;
    this.ledger = store.ledger();
    this.random = new Random(seed);
  }

  static LedgerStore open(StoreSettings settings) {
    return (LedgerStore) Store.open(settings, Access.CREATE);
  }

  static List<String> ids(int count) {
    return IntStream.range(0, count).mapToObj("stream-%05d"::formatted).toList();
  }

  void append(String id, int events) {
    append(List.of(id), events, 100);
  }

  /** Appends to all streams in one commit. Every other event is tagged. */
  void append(List<String> ids, int events, int bytes) {
    Function<String, Head> heads = store.inspector().usableHeads(ids);
    List<GroupAppend.Append> appends = new ArrayList<>();
    for (String id : ids) {
      Head head = heads.apply(id);
      Link last = head.last();
      List<byte[]> written = payloads.computeIfAbsent(id, any -> new ArrayList<>());
      written.subList((int) Math.min(written.size(), last.sequence()), written.size()).clear();
      List<EventRow> rows = new ArrayList<>();
      for (int i = 0; i < events; i++) {
        Payload payload = payload(bytes);
        long sequence = last.sequence() + 1;
        EventRow row =
            new EventRow(
                    0,
                    id,
                    sequence,
                    false,
                    "writer",
                    System.currentTimeMillis(),
                    "",
                    payload,
                    Payload.NONE,
                    sequence % 2 == 0 ? "even" : null,
                    null)
                .sealedAfter(last, ledger.sealer());
        rows.add(row);
        written.add(payload.bytes());
        last = row.link();
      }
      appends.add(
          new GroupAppend.Append(
              head,
              head.endingAt(
                  last,
                  System.currentTimeMillis(),
                  new StreamStatus("open", Instant.EPOCH),
                  ledger.sealer()),
              rows));
    }
    assertThat(GroupAppend.commit(ledger.database(), appends)).isEmpty();
    ids.forEach(store.mirror()::changed);
  }

  /** A base, or a delta if it has a parent. */
  void snapshot(String id, long sequence, Long parent) {
    store
        .snapshotAccess()
        .save(
            new SnapshotRow(
                id,
                sequence,
                System.currentTimeMillis(),
                parent,
                payload(100),
                Payload.NONE,
                null));
    store.mirror().changed(id);
  }

  void deleteEvents(String id, long to) {
    new Retention(store.inspector()).deleteEvents(id, to);
    store.mirror().changed(id);
  }

  /**
   * Whether a reader of {@code from} gets the stream whole. Fails if it gets anything that was not
   * written.
   */
  boolean readsBack(Store from, String id) {
    List<byte[]> written = payloads.get(id);
    AtomicLong reached = new AtomicLong();
    try {
      from.readEvents(
          id,
          1,
          Long.MAX_VALUE,
          event -> {
            assertThat(event.sequence()).isEqualTo(reached.incrementAndGet());
            assertThat(event.payload()).isEqualTo(written.get((int) event.sequence() - 1));
          });
    } catch (DamagedStreamException e) {
      assertThat(e.streamId()).isEqualTo(id);
      return false;
    }
    assertThat(reached.get()).as("events of " + id).isEqualTo(written.size());
    return true;
  }

  boolean readsBack(String id) {
    return readsBack(store, id);
  }

  /** Every stored byte of a stream's head, events and snapshots. */
  static Map<Row, Sealed> image(Ledger ledger, String id) {
    Map<Row, Sealed> image = new HashMap<>();
    return ledger
        .database()
        .read(sql -> {
          HeadTable.find(sql, id).ifPresent(head -> image.put(Row.head(id), head.sealed()));
          EventTable.each(
              sql,
              EventTable.all(id),
              row -> image.put(Row.event(id, row.sequence()), row.sealed()));
          SnapshotTable.index(sql, id)
              .forEach(entry ->
                  image.put(
                      Row.snapshot(id, entry.sequence()),
                      SnapshotTable.find(sql, id, entry.sequence()).orElseThrow().sealed()));
          return image;
        });
  }

  /** Puts a stream back to an earlier head, as a restore of the whole database would. */
  static void rollBack(Ledger ledger, Head earlier) {
    ledger
        .database()
        .change(sql -> {
          HeadTable.put(sql, earlier);
          EventTable.delete(
              sql,
              new EventTable.Range(earlier.streamId(), earlier.sequence() + 1, Long.MAX_VALUE));
        });
  }

  private Payload payload(int size) {
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    return new Payload(4L, "manifest", bytes);
  }
}
