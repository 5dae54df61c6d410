package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.guard.attribution.Attribution;
import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.guard.attribution.SearchBudget;
import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.gate.RegionClass;
import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.receipt.Evidence;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.FieldReader;
import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.internal.sql.Sql;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The SQL of {@code holdfast_receipt}. A receipt is sealed, and changes only to lose its evidence.
 */
public final class ReceiptTable {
  /**
   * How the receipt of a repair that waits for a source begins. It does not stand for the final
   * one.
   */
  public static final String WAITING = "waiting for the ";

  private static final String SELECT = "SELECT id, content FROM @holdfast_receipt ";

  private ReceiptTable() {}

  public static void insert(Sql sql, Receipt receipt, Sealer sealer) {
    sql.update(
        "INSERT INTO @holdfast_receipt (persistence_id, outcome, fingerprint, content) VALUES (?, ?, ?, ?)",
        receipt.owner(),
        receipt.outcome().name(),
        fingerprint(receipt),
        encode(receipt, receipt.evidence(), sealer));
  }

  /** Stores a receipt for damage that stays, unless an earlier look at it already did. */
  public static boolean insertOnce(Sql sql, Receipt receipt, Sealer sealer) {
    boolean known =
        sql.first(
                "SELECT 1 FROM @holdfast_receipt WHERE persistence_id = ? AND fingerprint = ?",
                row -> true,
                receipt.owner(),
                fingerprint(receipt))
            .isPresent();
    if (!known) {
      insert(sql, receipt, sealer);
    }
    return !known;
  }

  /** Receipts with ids below {@code before}, newest first, of one stream or of all. */
  public static List<StoredReceipt> page(
      Sql sql, @Nullable String streamId, long before, int limit, Sealer sealer) {
    Sql.RowReader<Optional<StoredReceipt>> reader =
        row -> decode(row.getLong(1), row.getBytes(2), sealer);
    List<Optional<StoredReceipt>> rows =
        streamId == null
            ? sql.list(SELECT + "WHERE id < ? ORDER BY id DESC LIMIT ?", reader, before, limit)
            : sql.list(
                SELECT + "WHERE persistence_id = ? AND id < ? ORDER BY id DESC LIMIT ?",
                reader,
                streamId,
                before,
                limit);
    return rows.stream().flatMap(Optional::stream).toList();
  }

  /**
   * A receipt's row that departs from its seal. {@code original} is null if the search cannot
   * restore it.
   */
  public record Damaged(long id, Sealed found, @Nullable Sealed original) {}

  public static List<Damaged> damaged(Sql sql, Sealer sealer) {
    List<Damaged> damaged = new ArrayList<>();
    for (long after = Long.MIN_VALUE; ; ) {
      List<Long> page =
          sql.list(
              "SELECT id, content, persistence_id FROM @holdfast_receipt WHERE id > ? ORDER BY id LIMIT 100",
              row -> {
                Sealed found = Sealed.of(Objects.requireNonNullElse(row.getBytes(2), new byte[0]));
                Sealed original = original(found, sealer).orElse(null);
                if (original == null
                    || !Arrays.equals(original.bytes(), found.bytes())
                    || !read(original.fields()).owner().equals(row.getString(3))) {
                  damaged.add(new Damaged(row.getLong(1), found, original));
                }
                return row.getLong(1);
              },
              after);
      if (page.isEmpty() || Collections.max(page) <= after) {
        return damaged;
      }
      after = Collections.max(page);
    }
  }

  /** Puts the original back or, with none, removes the row. */
  public static void mend(Sql sql, Damaged row) {
    if (row.original == null) {
      sql.update("DELETE FROM @holdfast_receipt WHERE id = ?", row.id);
    } else {
      sql.update(
          "UPDATE @holdfast_receipt SET content = ?, persistence_id = ? WHERE id = ? AND content = ?",
          row.original.bytes(),
          read(row.original.fields()).owner(),
          row.id,
          row.found.bytes());
    }
  }

  public static List<String> owners(Sql sql) {
    return sql.list(
        "SELECT DISTINCT persistence_id FROM @holdfast_receipt", row -> row.getString(1));
  }

  /** Removes the damaged bytes from a stream's receipts, and any receipt too damaged to edit. */
  public static void eraseEvidence(Sql sql, String streamId, Sealer sealer) {
    for (long id :
        sql.list(
            "SELECT id FROM @holdfast_receipt WHERE persistence_id = ?",
            row -> row.getLong(1),
            streamId)) {
      sql.first(SELECT + "WHERE id = ?", row -> decode(id, row.getBytes(2), sealer), id)
          .flatMap(found -> found)
          .ifPresentOrElse(
              stored ->
                  sql.update(
                      "UPDATE @holdfast_receipt SET content = ?, fingerprint = ? WHERE id = ?",
                      encode(stored.receipt(), Evidence.NONE, sealer),
                      new byte[0],
                      id),
              () -> sql.update("DELETE FROM @holdfast_receipt WHERE id = ?", id));
    }
  }

  private static byte[] fingerprint(Receipt receipt) {
    return Hash.of(
            new FieldWriter(128)
                .text(receipt.region().name())
                .number(receipt.region().first())
                .number(receipt.region().last())
                .text(receipt.kind().name())
                .text(
                    receipt.outcome().name()
                        + (receipt.source().startsWith(WAITING) ? WAITING : ""))
                .optionalNumber(receipt.computedCrc())
                .toBytes())
        .bytes();
  }

  private static byte[] encode(Receipt receipt, Evidence evidence, Sealer sealer) {
    Region region = receipt.region();
    Instant good = receipt.lastKnownGood();
    FieldWriter fields =
        new FieldWriter(512 + evidence.size())
            .text("receipt")
            .text(receipt.owner())
            .text(region.name())
            .text(region.medium().name())
            .text(region.regionClass().name())
            .number(region.first())
            .number(region.last())
            .text(receipt.kind().name())
            .optionalNumber(receipt.storedCrc())
            .optionalNumber(receipt.computedCrc())
            .number(receipt.flips().size());
    receipt
        .flips()
        .forEach(flip ->
            fields
                .text(flip.field())
                .number(flip.offset())
                .number(flip.bit())
                .number(flip.position()));
    fields
        .optionalNumber(good == null ? null : good.toEpochMilli())
        .number(receipt.issuedAt().toEpochMilli())
        .text(receipt.node())
        .bytes(evidence.bytes())
        .text(receipt.outcome().name())
        .text(receipt.source());
    return sealer.seal(Link.ORIGIN, fields).bytes();
  }

  private static Optional<StoredReceipt> decode(long id, byte[] content, Sealer sealer) {
    return original(Sealed.of(content), sealer)
        .map(record -> new StoredReceipt(id, read(record.fields())));
  }

  private static Optional<Sealed> original(Sealed stored, Sealer sealer) {
    return sealer.verifies(stored)
        ? Optional.of(stored)
        : Attribution.restore(stored, sealer, SearchBudget.DEFAULT);
  }

  private static Receipt read(FieldReader fields) {
    fields.text();
    String owner = fields.text();
    Region region =
        new Region(
            fields.text(),
            Region.Medium.valueOf(fields.text()),
            RegionClass.valueOf(fields.text()),
            fields.number(),
            fields.number());
    DamageKind kind = DamageKind.valueOf(fields.text());
    Long storedCrc = fields.optionalNumber();
    Long computedCrc = fields.optionalNumber();
    List<Flip> flips = new ArrayList<>();
    for (long left = fields.number(); left > 0; left--) {
      flips.add(
          new Flip(
              fields.text(), (int) fields.number(), (int) fields.number(), (int) fields.number()));
    }
    Long good = fields.optionalNumber();
    return new Receipt(
        owner,
        region,
        kind,
        storedCrc,
        computedCrc,
        flips,
        good == null ? null : Instant.ofEpochMilli(good),
        Instant.ofEpochMilli(fields.number()),
        fields.text(),
        new Evidence(fields.bytes()),
        Outcome.valueOf(fields.text()),
        fields.text());
  }
}
