package dev.holdfast.persistence.internal.repair;

import dev.holdfast.guard.attribution.Attribution;
import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.gate.RegionClass;
import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.receipt.Evidence;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.ReceiptTable;
import dev.holdfast.persistence.internal.ledger.StoreTable;
import dev.holdfast.persistence.internal.sql.Database;
import dev.holdfast.persistence.internal.sql.Migrations;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import dev.holdfast.persistence.internal.sql.Sql;
import dev.holdfast.persistence.internal.sql.Structure;
import dev.holdfast.persistence.internal.sql.Table;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Audits and mends what belongs to no stream: pages, indexes, receipts and the store's own rows.
 */
public final class TableRepair {
  /** The owner in the receipts for such damage. */
  public static final String OWNER = "(database)";

  private static final Logger LOG = LoggerFactory.getLogger(TableRepair.class);

  private static final String COMMAND =
      "run holdfast repair --rewrite, which blocks the table while it copies it";

  private final Inspector inspector;
  private final Ledger ledger;
  private final Database database;
  private final Structure structure;

  public TableRepair(Inspector inspector) {
    this.inspector = inspector;
    this.ledger = inspector.ledger();
    this.database = ledger.database();
    this.structure = database.structure();
  }

  /** Stores nothing. */
  public List<Receipt> audit() {
    List<Receipt> receipts = new ArrayList<>();
    for (Table table : Table.values()) {
      structure
          .check(table)
          .forEach(fault ->
              receipts.add(
                  receipt(
                      fault, Outcome.DETECTED, "a repair makes the table or its indexes anew")));
    }
    RefusedStatementException.unlessUnreadable(this::accounts)
        .orElse(List.of())
        .forEach(account -> receipts.add(account.receipt.apply(Outcome.DETECTED)));
    return receipts;
  }

  /**
   * Rewrites each faulty table, where that is brief and gives up nothing that could be saved.
   *
   * @param forced an operator wants it done in any case
   */
  List<Receipt> mend(List<Source> sources, boolean forced) {
    List<Receipt> receipts = new ArrayList<>();
    for (Table table : Table.values()) {
      List<Structure.Fault> faults = structure.check(table);
      if (!faults.isEmpty()) {
        receipts.addAll(mend(table, faults, sources, forced));
      }
    }
    // Only now, since any of the tables may be the one for receipts.
    store(receipts);
    for (Account account : accounts()) {
      try {
        account.mend.run();
        receipts.addAll(store(List.of(account.receipt.apply(account.outcome))));
      } catch (RefusedStatementException e) {
        receipts.add(account.receipt.apply(Outcome.UNREPAIRED));
      }
    }
    return receipts;
  }

  /**
   * A row that is missing may only be hidden by an index. Or its entries remain, and on PostgreSQL
   * would lead to whichever row takes its place.
   */
  List<Receipt> beforeRestoringTo(Table table, List<Source> sources) {
    List<Structure.Fault> faults = structure.check(table);
    if (faults.isEmpty() && database.dialect().isServer() && isBrief(table)) {
      reindex(table);
    }
    return faults.isEmpty() ? List.of() : store(mend(table, faults, sources, false));
  }

  /**
   * For a missing row whose key is taken. Damage to a row's header can hide it from every query,
   * but not from a unique index.
   */
  List<Receipt> dropHiddenRow(Table table, List<Source> sources, boolean forced) {
    Structure.Fault fault =
        new Structure.Fault("a hidden row of " + table.sqlName(), Structure.Kind.ROWS);
    return store(mend(table, List.of(fault), sources, forced));
  }

  /** For a faulty index, new indexes are tried first, since they give up nothing. */
  private List<Receipt> mend(
      Table table, List<Structure.Fault> faults, List<Source> sources, boolean forced) {
    boolean allowed = forced || isBrief(table);
    boolean blocking =
        faults.stream().anyMatch(fault -> fault.kind() == Structure.Kind.BLOCKING_INDEX);
    // On H2 new indexes are a rewrite, which follows.
    if (database.dialect().isServer()
        && (allowed || blocking)
        && faults.stream().allMatch(Structure.Fault::isIndex)
        && reindex(table)
        && structure.check(table).isEmpty()) {
      return faults.stream()
          .map(fault -> receipt(fault, Outcome.REDERIVED, "the indexes were made anew"))
          .toList();
    }
    String obstacle = forced ? null : grantNeeded(table, sources).orElse(allowed ? null : COMMAND);
    if (obstacle == null) {
      try {
        List<Structure.Fault> lost = structure.rewrite(table, forced);
        if (!lost.isEmpty()) {
          database.suspect().set(true);
        }
        return Stream.concat(
                faults.stream()
                    .filter(fault -> !lost.contains(fault))
                    .map(fault -> receipt(fault, Outcome.REDERIVED, "the table was rewritten")),
                lost.stream()
                    .map(fault ->
                        receipt(
                            fault,
                            Outcome.SET_ASIDE,
                            "the table was rewritten without it; each stream that lacks a record has a receipt of its own")))
            .toList();
      } catch (RefusedStatementException e) {
        database.suspect().set(true);
        obstacle =
            "the table could not be rewritten. As its owner, "
                + COMMAND
                + "; failing that, holdfast rebuild. "
                + e.getMessage();
      }
    }
    String why = obstacle;
    return faults.stream().map(fault -> receipt(fault, Outcome.UNREPAIRED, why)).toList();
  }

  private boolean isBrief(Table table) {
    return structure.bytes(table) <= Structure.BRIEF_REWRITE_BYTES;
  }

  private boolean reindex(Table table) {
    try {
      structure.reindex(table);
      return true;
    } catch (RefusedStatementException e) {
      LOG.debug("No new indexes for {}: {}", table.sqlName(), e.getMessage());
      return false;
    }
  }

  private Optional<String> grantNeeded(Table table, List<Source> sources) {
    boolean hasRecords =
        Set.of(Table.EVENT_JOURNAL, Table.SNAPSHOT, Table.HOLDFAST_HEAD, Table.HOLDFAST_RECEIPT)
            .contains(table);
    return hasRecords && sources.stream().noneMatch(Source::isReachable)
        ? structure
            .missingGrant()
            .map(grant ->
                "to save its rows, have a superuser run "
                    + grant
                    + ", and repair again. To go on without them, "
                    + COMMAND)
        : Optional.empty();
  }

  /** A damaged row of the store's own. */
  private record Account(Function<Outcome, Receipt> receipt, Outcome outcome, Runnable mend) {}

  /** The table has one page. It is rewritten first, since a hidden row may hold a key. */
  private void refill(Table table, Consumer<Sql> rows) {
    try {
      if (database.dialect().isServer()) {
        structure.rewrite(table, false);
      }
    } catch (RefusedStatementException e) {
      LOG.debug("{} is mended in place: {}", table.sqlName(), e.getMessage());
    }
    database.change(rows);
  }

  private List<Account> accounts() {
    List<Account> accounts = new ArrayList<>();
    if (!database.read(sql -> StoreTable.holds(sql, ledger.identity(), ledger.sealer()))
        && !StoreTable.isEncryptedSince(database, ledger.identity(), ledger.sealer())) {
      accounts.add(
          new Account(
              outcome ->
                  receipt(
                      "the row of holdfast_store",
                      RegionClass.CRITICAL,
                      DamageKind.MISMATCH,
                      List.of(),
                      outcome,
                      "the identity that the store was opened with"),
              Outcome.REPAIRED,
              () ->
                  refill(
                      Table.HOLDFAST_STORE,
                      sql -> StoreTable.restore(sql, ledger.identity(), ledger.sealer()))));
    }
    if (!Migrations.areListed(database)) {
      accounts.add(
          new Account(
              outcome ->
                  receipt(
                      "the rows of holdfast_schema",
                      RegionClass.REGENERABLE,
                      DamageKind.MISMATCH,
                      List.of(),
                      outcome,
                      "the version that the store was opened with"),
              Outcome.REDERIVED,
              () -> refill(Table.HOLDFAST_SCHEMA, Migrations::listAgain)));
    }
    for (ReceiptTable.Damaged row :
        database.read(sql -> ReceiptTable.damaged(sql, ledger.sealer()))) {
      Sealed original = row.original();
      List<Flip> flips =
          original == null
              ? List.of()
              : Attribution.flips(original, row.found(), List.of("content"));
      accounts.add(
          new Account(
              outcome ->
                  receipt(
                      "receipt " + row.id(),
                      RegionClass.CRITICAL,
                      flips.isEmpty() ? DamageKind.MISMATCH : DamageKind.FLIP,
                      flips,
                      outcome,
                      original == null ? "no copy of a receipt is kept" : "CRC search"),
              original == null ? Outcome.SET_ASIDE : Outcome.REPAIRED,
              () -> database.change(sql -> ReceiptTable.mend(sql, row))));
    }
    return accounts;
  }

  /** The receipt for an operator who lets the store go on without a comparison with its mirror. */
  public Receipt waiver(String operator) {
    return receipt(
        "whatever only the mirror holds",
        RegionClass.CRITICAL,
        DamageKind.ROLLBACK,
        List.of(),
        Outcome.GIVEN_UP,
        operator + " let the store go on without a comparison");
  }

  private List<Receipt> store(List<Receipt> receipts) {
    for (Receipt receipt : receipts) {
      boolean isNew = true;
      try {
        isNew =
            database.write(sql -> {
              if (receipt.outcome() == Outcome.UNREPAIRED) {
                return ReceiptTable.insertOnce(sql, receipt, ledger.sealer());
              }
              ReceiptTable.insert(sql, receipt, ledger.sealer());
              return true;
            });
      } catch (RefusedStatementException e) {
        LOG.warn("The next receipt could not be stored: {}", e.getMessage());
      }
      if (isNew) {
        inspector.observer().publish(new IntegrityEvent.ReceiptIssued(receipt));
      }
    }
    return receipts;
  }

  private Receipt receipt(Structure.Fault fault, Outcome outcome, String source) {
    return receipt(
        fault.place(),
        fault.isIndex() ? RegionClass.REGENERABLE : RegionClass.CRITICAL,
        fault.isIndex() ? DamageKind.MISMATCH : DamageKind.UNREADABLE,
        List.of(),
        outcome,
        source);
  }

  private Receipt receipt(
      String place,
      RegionClass regionClass,
      DamageKind kind,
      List<Flip> flips,
      Outcome outcome,
      String source) {
    return new Receipt(
        OWNER,
        new Region(place, Region.Medium.STORAGE, regionClass, 0, 0),
        kind,
        null,
        null,
        flips,
        null,
        Instant.now(),
        inspector.observer().node(),
        Evidence.NONE,
        outcome,
        source);
  }
}
