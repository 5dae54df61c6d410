package dev.holdfast.persistence.internal.audit;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.internal.chain.SnapshotChains;
import dev.holdfast.persistence.internal.chain.SnapshotTie;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.ledger.TagTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One step of a pass over the whole store. A step needs nothing but its position, so a pass can be
 * paced, resumed and run in constant memory. It only names suspects; {@link StreamAudit} explains
 * them.
 */
public final class Scan {
  private static final long STEP_BYTES = 8 << 20;

  /** The tables, in the order of a pass. */
  public enum Phase {
    EVENTS,
    HEADS,
    SNAPSHOTS
  }

  /** The last record that was checked. */
  public record Position(Phase phase, String streamId, long sequence) {
    public static final Position START = start(Phase.EVENTS);

    static Position start(Phase phase) {
      return new Position(phase, "", Long.MIN_VALUE);
    }
  }

  /** What a step checked. {@code next} is null at the end of the pass. */
  public record Step(Set<String> suspects, long records, long bytes, @Nullable Position next) {}

  private final Sql sql;
  private final Ledger ledger;
  private final Set<String> suspects = new LinkedHashSet<>();
  private long records;
  private long bytes;

  private Scan(Sql sql, Ledger ledger) {
    this.sql = sql;
    this.ledger = ledger;
  }

  /** Checks up to {@code rows} records, at least two. */
  public static Step step(Ledger ledger, Position from, int rows) {
    return step(ledger, from, rows, null);
  }

  /**
   * The same, but ends the events at the stream {@code leftToOthers}, from which another pass
   * covers them.
   */
  public static Step step(Ledger ledger, Position from, int rows, @Nullable String leftToOthers) {
    return ledger
        .database()
        .readFrozen(sql -> {
          Scan scan = new Scan(sql, ledger);
          Position next =
              switch (from.phase) {
                case EVENTS -> scan.events(from, rows, leftToOthers);
                case HEADS -> scan.heads(from, rows);
                case SNAPSHOTS -> scan.snapshots(from, rows);
              };
          return new Step(scan.suspects, scan.records, scan.bytes, next);
        });
  }

  /** Starts again at the last row of the step before, which joins the two. */
  private Position events(Position from, int limit, @Nullable String leftToOthers) {
    List<EventRow> page = EventTable.scan(sql, from.streamId, from.sequence, limit);
    Map<String, HeadTable.Entry> heads =
        HeadTable.find(sql, page.stream().map(EventRow::streamId).distinct().toList());
    Map<Long, Set<String>> tags = TagTable.of(sql, page);
    EventRow previous = null;
    for (EventRow listed : page) {
      if (previous != null && bytes > STEP_BYTES) {
        return new Position(Phase.EVENTS, previous.streamId(), previous.sequence());
      }
      String streamId = listed.streamId();
      boolean continues = previous != null && previous.streamId().equals(streamId);
      if (previous != null && !continues) {
        checkEnd(previous, heads);
      }
      if (streamId.equals(leftToOthers)) {
        return Position.start(Phase.HEADS);
      }
      if (previous != null
          || !streamId.equals(from.streamId)
          || listed.sequence() != from.sequence) {
        EventRow row = EventTable.whole(sql, listed);
        HeadTable.Entry head = heads.get(streamId);
        Link expected =
            continues
                ? requireNonNull(previous).link()
                : head == null || !ledger.verifies(head.head()) ? null : head.head().deleted();
        check(
            streamId,
            row.size(),
            ledger.verifies(row)
                && row.previous().equals(expected)
                && row.tagSet().equals(tags.getOrDefault(row.ordering(), Set.of())));
      }
      previous = listed;
    }
    if (previous != null && page.size() == limit) {
      return new Position(Phase.EVENTS, previous.streamId(), previous.sequence());
    }
    if (previous != null) {
      checkEnd(previous, heads);
    }
    return Position.start(Phase.HEADS);
  }

  private void checkEnd(EventRow last, Map<String, HeadTable.Entry> heads) {
    HeadTable.Entry head = heads.get(last.streamId());
    if (head == null || !head.head().last().equals(last.link())) {
      suspects.add(last.streamId());
    }
  }

  private Position heads(Position from, int limit) {
    List<Head> page =
        HeadTable.page(sql, from.streamId, limit).stream().map(HeadTable.Entry::head).toList();
    Set<String> present = EventTable.present(sql, page.stream().map(Head::streamId).toList());
    Map<String, List<SnapshotTable.Entry>> snapshots =
        SnapshotTable.index(
            sql, page.stream().filter(Head::needsSnapshot).map(Head::streamId).toList());
    for (Head head : page) {
      check(
          head.streamId(),
          0,
          ledger.verifies(head)
              && present.contains(head.streamId()) == (head.sequence() > head.deletedTo())
              && SnapshotChains.of(snapshots.getOrDefault(head.streamId(), List.of()))
                  .covers(head, Set.of()));
    }
    return page.size() < limit
        ? Position.start(Phase.SNAPSHOTS)
        : new Position(Phase.HEADS, page.get(limit - 1).streamId(), 0);
  }

  private @Nullable Position snapshots(Position from, int limit) {
    List<SnapshotTable.Entry> page = SnapshotTable.scan(sql, from.streamId, from.sequence, limit);
    Map<String, HeadTable.Entry> heads =
        HeadTable.find(sql, page.stream().map(SnapshotTable.Entry::streamId).distinct().toList());
    for (SnapshotTable.Entry entry : page) {
      String streamId = entry.streamId();
      HeadTable.Entry found = heads.get(streamId);
      Head head =
          found == null || !ledger.verifies(found.head()) ? Head.unborn(streamId) : found.head();
      check(
          streamId,
          entry.info().bytes(),
          SnapshotTable.find(sql, streamId, entry.sequence())
              .filter(row ->
                  ledger.verifies(row)
                      && SnapshotTie.holds(sql, head, row)
                      && (row.parent() == null
                          || SnapshotTable.exists(sql, streamId, row.parent())))
              .isPresent());
      if (bytes > STEP_BYTES || records == limit) {
        return new Position(Phase.SNAPSHOTS, streamId, entry.sequence());
      }
    }
    return null;
  }

  private void check(String streamId, long size, boolean sound) {
    records++;
    bytes += size;
    if (!sound) {
      suspects.add(streamId);
    }
  }
}
