package dev.holdfast.persistence.internal.adopt;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.AdoptionReport;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.internal.chain.SnapshotTie;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.ledger.StoreTable;
import dev.holdfast.persistence.internal.ledger.TagTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.LongConsumer;

/**
 * Seals whole streams in each transaction, so that an interrupted run leaves each wholly sealed or
 * untouched.
 */
public final class Adoption {
  private static final int STREAMS_PER_COMMIT = 100;

  private final Ledger ledger;
  private final Set<String> acceptedGaps;
  private final List<AdoptionReport.Gap> gaps = new ArrayList<>();
  private long streams;
  private long events;
  private long snapshots;

  private Adoption(Ledger ledger, Set<String> acceptedGaps) {
    this.ledger = ledger;
    this.acceptedGaps = acceptedGaps;
  }

  public static AdoptionReport run(
      StoreSettings settings, Set<String> acceptedGaps, LongConsumer progress) {
    try (Ledger ledger = Ledger.openToAdopt(settings)) {
      Adoption adoption = new Adoption(ledger, acceptedGaps);
      if (ledger.identity().adopting()) {
        adoption.adoptAll(EventTable::nextStream, progress);
        adoption.adoptAll(SnapshotTable::nextStream, progress);
        ledger
            .database()
            .change(sql -> StoreTable.update(sql, ledger.identity().adopted(), ledger.sealer()));
      } else {
        // From here on a missing seal is damage, so only streams that the operator names are
        // touched.
        ledger.database().change(sql -> acceptedGaps.forEach(id -> adoption.adopt(sql, id)));
      }
      return new AdoptionReport(
          adoption.streams, adoption.events, adoption.snapshots, List.copyOf(adoption.gaps));
    }
  }

  private void adoptAll(
      BiFunction<Sql, String, Optional<String>> nextStream, LongConsumer progress) {
    for (Optional<String> reached = Optional.of(""); reached.isPresent(); ) {
      Optional<String> after = reached;
      reached =
          ledger
              .database()
              .write(sql -> {
                long limit = events + EventTable.PAGE_ROWS * 10L;
                Optional<String> id = after;
                for (int i = 0; i < STREAMS_PER_COMMIT && id.isPresent() && events < limit; i++) {
                  id = nextStream.apply(sql, id.get());
                  id.ifPresent(found -> adopt(sql, found));
                }
                return id;
              });
      progress.accept(events + snapshots);
    }
  }

  private void adopt(Sql sql, String streamId) {
    if (HeadTable.find(sql, streamId).isPresent()
        || gaps.stream().anyMatch(gap -> gap.streamId().equals(streamId))
        || EventTable.hasSeal(sql, streamId)) {
      return;
    }
    // The stock plugin deletes all but the last deleted event, which it marks.
    long deletedTo = EventTable.lastMarkedDeleted(sql, streamId);
    List<SnapshotTable.Entry> index = SnapshotTable.index(sql, streamId);
    Optional<AdoptionReport.Gap> gap = firstGap(sql, streamId, deletedTo, index);
    if (gap.isPresent() && !acceptedGaps.contains(streamId)) {
      gaps.add(gap.get());
      String damage =
          "event " + gap.get().first() + " to " + gap.get().last() + ": gap from before adoption";
      QuarantineTable.put(
          sql,
          new QuarantineTable.Entry(
              streamId,
              true,
              damage,
              System.currentTimeMillis(),
              0,
              new Link(gap.get().last(), Hash.ZERO)),
          Long.MAX_VALUE);
      return;
    }
    QuarantineTable.delete(sql, streamId);
    EventTable.delete(sql, new EventTable.Range(streamId, Long.MIN_VALUE, deletedTo));
    Link start =
        deletedTo == 0 ? Link.ORIGIN : new Link(deletedTo, Hash.of(streamId.getBytes(UTF_8)));
    Link last = sealEvents(sql, streamId, start);
    boolean covered =
        deletedTo > 0 && index.stream().anyMatch(entry -> entry.sequence() >= deletedTo);
    Head head =
        Head.unborn(streamId)
            .deletedUpTo(start, covered, ledger.sealer())
            .adoptedUpTo(last, System.currentTimeMillis(), ledger.sealer());
    HeadTable.put(sql, head);
    for (SnapshotTable.Entry entry : index) {
      SnapshotTable.find(sql, streamId, entry.sequence())
          .ifPresent(row ->
              SnapshotTable.put(
                  sql, row.sealedAt(SnapshotTie.at(sql, head, row.sequence()), ledger.sealer())));
    }
    streams++;
    snapshots += index.size();
  }

  /** A snapshot past the last event shows a lost tail. */
  private static Optional<AdoptionReport.Gap> firstGap(
      Sql sql, String streamId, long deletedTo, List<SnapshotTable.Entry> snapshots) {
    long reached = deletedTo;
    for (List<Long> page = EventTable.sequences(sql, streamId, reached);
        !page.isEmpty();
        page = EventTable.sequences(sql, streamId, reached)) {
      for (long sequence : page) {
        if (sequence != reached + 1) {
          return Optional.of(new AdoptionReport.Gap(streamId, reached + 1, sequence - 1));
        }
        reached = sequence;
      }
    }
    long newest = snapshots.isEmpty() ? 0 : snapshots.getLast().sequence();
    return newest > reached
        ? Optional.of(new AdoptionReport.Gap(streamId, reached + 1, newest))
        : Optional.empty();
  }

  private Link sealEvents(Sql sql, String streamId, Link start) {
    Link link = start;
    while (true) {
      List<EventRow> page =
          EventTable.page(
              sql,
              new EventTable.Range(streamId, link.sequence() + 1, Long.MAX_VALUE),
              EventTable.PAGE_ROWS);
      if (page.isEmpty()) {
        return link;
      }
      Map<Long, Set<String>> tags = TagTable.of(sql, page);
      List<EventRow> sealed = new ArrayList<>();
      for (EventRow row : page) {
        EventRow next =
            EventTable.whole(sql, row)
                .withTags(EventRow.joinTags(tags.getOrDefault(row.ordering(), Set.of())))
                .sealedAfter(link, ledger.sealer());
        sealed.add(next.withPayloads(Payload.NONE, Payload.NONE));
        link = next.link();
      }
      EventTable.setSeals(sql, sealed);
      events += page.size();
    }
  }
}
