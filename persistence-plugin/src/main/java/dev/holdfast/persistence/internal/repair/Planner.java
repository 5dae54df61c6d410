package dev.holdfast.persistence.internal.repair;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.internal.audit.Finding;
import dev.holdfast.persistence.internal.audit.Finding.Part;
import dev.holdfast.persistence.internal.chain.SnapshotChains;
import dev.holdfast.persistence.internal.chain.SnapshotTie;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.internal.ledger.SealedRow;
import dev.holdfast.persistence.internal.ledger.SnapshotRow;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** Finds, for each piece of damage, an original that can be proved. Writes nothing. */
final class Planner {
  private static final long MAX_PLAN_BYTES = 64 << 20;
  private static final int ROW_OVERHEAD_BYTES = 512;

  private final Ledger ledger;
  private final List<Source> sources;
  private final Repairer.Rebuilding rebuilding;
  private final Map<Link, Copied> copies = new HashMap<>();
  private long plannedBytes;

  private record Copied(NavigableMap<Long, EventRow> rows, String source) {}

  Planner(Ledger ledger, List<Source> sources, Repairer.Rebuilding rebuilding) {
    this.ledger = ledger;
    this.sources = sources;
    this.rebuilding = rebuilding;
  }

  List<Fix> plan(List<Finding> findings) {
    // Trust runs backwards from the head, so links before a break in the chain prove nothing yet.
    long lastBreak =
        findings.stream()
            .filter(f -> f.part() == Part.EVENT && f.kind() == DamageKind.BROKEN_CHAIN && f.halts())
            .mapToLong(Finding::first)
            .max()
            .orElse(0);
    boolean historyIsWhole =
        findings.stream().noneMatch(f -> f.halts() && f.part() != Part.SNAPSHOT);
    List<Fix> fixes = new ArrayList<>();
    for (Finding finding : findings) {
      SealedRow original = finding.original();
      Optional<Fix> fix =
          original != null
              ? Optional.of(new Fix(finding, List.of(original), Outcome.REPAIRED, "CRC search"))
              : finding.isStray()
                  ? setAside(finding)
                  : switch (finding.part()) {
                    case EVENT ->
                        !finding.halts()
                            ? setAside(finding)
                            : finding.first() < lastBreak ? Optional.empty() : events(finding);
                    case HEAD -> first(source -> head(finding, source));
                    case SNAPSHOT ->
                        first(source -> snapshot(finding, source))
                            .or(() ->
                                historyIsWhole
                                    ? rebuilt(finding).or(() -> setAside(finding))
                                    : Optional.empty());
                    case TAGS ->
                        Optional.of(
                            new Fix(
                                finding, List.of(), Outcome.REDERIVED, "the event's sealed tags"));
                  };
      fix.ifPresent(fixes::add);
    }
    return fixes;
  }

  private Optional<Fix> first(Function<Source, Optional<Fix>> attempt) {
    return sources.stream().map(attempt).flatMap(Optional::stream).findFirst();
  }

  private static Optional<Fix> setAside(Finding finding) {
    return finding.halts()
        ? Optional.empty()
        : Optional.of(new Fix(finding, List.of(), Outcome.SET_ASIDE, "nothing depends on it"));
  }

  private Optional<Fix> events(Finding finding) {
    Link wanted = finding.wanted();
    if (wanted == null) {
      return Optional.empty();
    }
    Copied copied =
        copies.computeIfAbsent(
            wanted,
            link ->
                sources.stream()
                    .flatMap(source ->
                        source
                            .read((sql, copy) ->
                                Optional.of(
                                    new Copied(
                                        leadingUpTo(sql, finding.owner(), link), source.name())))
                            .stream())
                    .filter(found -> !found.rows.isEmpty())
                    .findFirst()
                    .orElse(new Copied(new TreeMap<>(), "")));
    NavigableMap<Long, EventRow> rows =
        finding.kind() == DamageKind.BROKEN_CHAIN
            ? copied.rows
            : copied.rows.subMap(finding.first(), true, finding.last(), true);
    return rows.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Fix(
                finding.narrowedTo(rows.firstKey(), rows.lastKey()),
                List.copyOf(rows.values()),
                Outcome.REPAIRED,
                copied.source));
  }

  /**
   * Walks back from {@code last}, each row proved by the hash that its successor names, to a row
   * that we have.
   */
  private NavigableMap<Long, EventRow> leadingUpTo(Sql source, String streamId, Link last) {
    long deletedTo = ledger.intactHead(streamId).map(Head::deletedTo).orElse(0L);
    NavigableMap<Long, EventRow> rows = new TreeMap<>();
    for (Link wanted = last; wanted.sequence() > deletedTo && plannedBytes < MAX_PLAN_BYTES; ) {
      Link link = wanted;
      Optional<EventRow> copy = proven(source, streamId, link);
      if (copy.isEmpty()
          || ledger.database().read(sql -> proven(sql, streamId, link)).isPresent()) {
        break;
      }
      rows.put(link.sequence(), copy.get());
      plannedBytes += copy.get().size() + ROW_OVERHEAD_BYTES;
      wanted = copy.get().previous();
    }
    return rows;
  }

  private Optional<EventRow> proven(Sql sql, String streamId, Link link) {
    return EventTable.find(sql, streamId, link.sequence())
        .filter(row -> row.link().equals(link) && ledger.verifies(row));
  }

  private Optional<Fix> head(Finding finding, Source source) {
    Head found = (Head) finding.found();
    Link reach = requireNonNull(finding.wanted());
    return source
        .head(finding.owner())
        .filter(theirs -> {
          if (theirs.erased()
              || (found != null
                  && finding.kind() == DamageKind.FLIP
                  && theirs.hash().equals(found.hash()))) {
            return true;
          }
          // If the damaged head looks later than the copy, the copy would bless a lost tail or
          // undo an erasure.
          boolean wasLater =
              found != null && (found.erased() || found.sequence() > theirs.sequence());
          boolean extendsOurs =
              finding.kind() != DamageKind.ROLLBACK
                  || found == null
                  || passesThrough(source, theirs, found.last());
          return !wasLater && extendsOurs && passesThrough(source, theirs, reach);
        })
        .map(theirs -> new Fix(finding, List.of(theirs), Outcome.REPAIRED, source.name()));
  }

  private static boolean passesThrough(Source source, Head theirs, Link link) {
    return link.sequence() <= theirs.sequence()
        && (link.sequence() < theirs.deletedTo()
            || source
                .read((sql, copy) -> Optional.of(SnapshotTie.at(sql, theirs, link.sequence())))
                .filter(link::equals)
                .isPresent());
  }

  private Optional<Fix> snapshot(Finding finding, Source source) {
    String streamId = finding.owner();
    Optional<Head> head = ledger.intactHead(streamId);
    // A missing snapshot that recovery needs may be any from the last deleted event on.
    boolean anyCovering =
        finding.found() == null
            && head.filter(found -> found.deletedTo() == finding.first()).isPresent();
    return source
        .<List<SnapshotRow>>read((sql, copy) -> {
          SnapshotChains chains = SnapshotChains.of(SnapshotTable.index(sql, streamId));
          long last = head.map(Head::sequence).orElse(0L);
          return chains
              .newest(
                  info ->
                      anyCovering
                          ? info.sequence() >= finding.first() && info.sequence() <= last
                          : info.sequence() == finding.first(),
                  Set.of())
              .map(sequence ->
                  SnapshotTable.find(
                      sql, streamId, anyCovering ? chains.chain(sequence) : List.of(sequence)));
        })
        .filter(rows ->
            !rows.isEmpty()
                && rows.stream()
                    .allMatch(row ->
                        ledger.verifies(row)
                            && ledger
                                .database()
                                .read(sql ->
                                    SnapshotTie.holds(
                                        sql, head.orElse(Head.unborn(streamId)), row))))
        .map(rows -> new Fix(finding, rows, Outcome.REPAIRED, source.name()));
  }

  /** A base in the damaged snapshot's place. It is the same state, so later deltas still apply. */
  private Optional<Fix> rebuilt(Finding finding) {
    String streamId = finding.owner();
    long sequence = finding.first();
    Link tie =
        ledger
            .intactHead(streamId)
            .filter(head -> head.deletedTo() == 0)
            .map(head -> ledger.database().read(sql -> SnapshotTie.at(sql, head, sequence)))
            .orElse(Link.ORIGIN);
    if (tie.equals(Link.ORIGIN)) {
      return Optional.empty();
    }
    return rebuilding
        .rebuild(streamId, sequence)
        .map(state ->
            new SnapshotRow(
                    streamId, sequence, System.currentTimeMillis(), null, state, Payload.NONE, null)
                .sealedAt(tie, ledger.sealer()))
        .map(row -> new Fix(finding, List.of(row), Outcome.REDERIVED, "the stream's events"));
  }
}
