package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.guard.seal.FieldReader;
import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.internal.sql.Database;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import dev.holdfast.persistence.internal.sql.Sql;
import dev.holdfast.persistence.internal.sql.Table;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The SQL of {@code holdfast_store}, whose one row says which store this is and how far it is
 * scrubbed.
 */
public final class StoreTable {
  private static final String NEXT_EPOCH = "next";

  private StoreTable() {}

  /**
   * A store's identity. Its seal proves the id, on which idempotency keys depend, and the signing
   * key.
   *
   * @param adopting it still holds rows of the stock plugin that are not sealed, or is being
   *     rebuilt
   * @param firstKey the id of its first encryption key; null if it is not encrypted
   * @param encrypting some of its records may be yet to be encrypted
   */
  public record Identity(
      String id, boolean keyed, boolean adopting, @Nullable Integer firstKey, boolean encrypting) {
    public Identity adopted() {
      return new Identity(id, keyed, false, firstKey, encrypting);
    }

    public Identity withEncryption(int key, boolean unfinished) {
      return new Identity(id, keyed, adopting, key, unfinished);
    }
  }

  /**
   * The scrubber's place.
   *
   * @param passStarted when the pass under way began
   * @param verifiedAt when the last complete pass began; 0 for never
   */
  public record Scrub(
      String phase, String streamId, long sequence, long passStarted, long verifiedAt) {}

  /** Where the row is lost or damaged, its copy stands in, unless the store was emptied. */
  static Optional<Sealed> identity(Database database, Sealer sealer) {
    Optional<Optional<Sealed>> read =
        RefusedStatementException.unlessUnreadable(() ->
            database.read(sql ->
                sql.first(
                    "SELECT identity_record FROM @holdfast_store WHERE identity_record IS NOT NULL",
                    found -> Sealed.of(found.getBytes(1)))));
    Optional<Sealed> row = read.flatMap(found -> found);
    return row.filter(sealer::verifies)
        .or(() ->
            database
                .read(sql -> sql.dialect().note(sql, Table.HOLDFAST_STORE))
                .filter(note ->
                    note.matches("([0-9a-f]{2})+")
                        && (read.isEmpty() || database.read(HeadTable::count) > 0))
                .map(note -> Sealed.of(HexFormat.of().parseHex(note)))
                .filter(sealer::verifies))
        .or(() -> row);
  }

  /** Keeps a copy outside the row's page, so that one bad page cannot close the store. */
  static void noteIdentity(Database database, Identity identity, Sealer sealer) {
    String note = HexFormat.of().formatHex(encode(identity, sealer));
    if (database.dialect().isServer()
        && !database
            .read(sql -> sql.dialect().note(sql, Table.HOLDFAST_STORE))
            .equals(Optional.of(note))) {
      database.change(sql -> {
        sql.dialect().lockForMigration(sql);
        sql.dialect().setNote(sql, Table.HOLDFAST_STORE, note);
      });
    }
  }

  public static boolean holds(Sql sql, Identity identity, Sealer sealer) {
    return sql.list(
            "SELECT only_row, identity_record FROM @holdfast_store",
            row -> row.getInt(1) == 1 && Arrays.equals(row.getBytes(2), encode(identity, sealer)))
        .equals(List.of(true));
  }

  /** Whether {@code holdfast encrypt} has run since the store was opened with {@code identity}. */
  public static boolean isEncryptedSince(Database database, Identity identity, Sealer sealer) {
    return identity.firstKey() == null
        && identity(database, sealer)
            .filter(sealer::verifies)
            .map(StoreTable::decode)
            .filter(now -> now.id().equals(identity.id()) && now.firstKey() != null)
            .isPresent();
  }

  public static void restore(Sql sql, Identity identity, Sealer sealer) {
    sql.update("DELETE FROM @holdfast_store");
    sql.update(
        "INSERT INTO @holdfast_store (only_row, identity_record) VALUES (1, ?)",
        (Object) encode(identity, sealer));
  }

  /** Whether the store has been held against its mirror since its database was last away. */
  public static boolean isCompared(Sql sql) {
    return sql.first(
            "SELECT 1 FROM @holdfast_store WHERE compared_in IN (?, ?)",
            row -> true,
            sql.dialect().epoch(sql),
            NEXT_EPOCH)
        .isPresent();
  }

  public static void setCompared(Sql sql, String epoch) {
    sql.update("UPDATE @holdfast_store SET compared_in = ?", epoch);
  }

  /**
   * An embedded database begins an epoch each time it is opened, so its waiver lasts into the next.
   */
  public static void waiveComparison(Sql sql) {
    setCompared(sql, sql.dialect().isServer() ? sql.dialect().epoch(sql) : NEXT_EPOCH);
  }

  /** Ties a waiver to the epoch that uses it. */
  public static void useWaiver(Database database) {
    if (!database.dialect().isServer()
        && database
            .read(sql ->
                sql.first(
                    "SELECT 1 FROM @holdfast_store WHERE compared_in = ?", row -> true, NEXT_EPOCH))
            .isPresent()) {
      database.change(sql -> setCompared(sql, sql.dialect().epoch(sql)));
    }
  }

  static Identity decode(Sealed record) {
    FieldReader fields = record.fields();
    fields.text();
    Identity plain = new Identity(fields.text(), fields.flag(), fields.flag(), null, false);
    return fields.hasNext() ? plain.withEncryption((int) fields.number(), fields.flag()) : plain;
  }

  /** Fails with a duplicate key if another process was first. */
  static void create(Sql sql, Identity identity, Sealer sealer) {
    sql.update(
        "INSERT INTO @holdfast_store (only_row, identity_record, compared_in) VALUES (1, ?, ?)",
        encode(identity, sealer),
        sql.dialect().epoch(sql));
  }

  public static void update(Sql sql, Identity identity, Sealer sealer) {
    sql.update("UPDATE @holdfast_store SET identity_record = ?", (Object) encode(identity, sealer));
  }

  public static Scrub scrub(Sql sql) {
    return sql.first(
            "SELECT scrub_phase, scrub_stream, scrub_sequence, scrub_started, verified_at FROM @holdfast_store",
            row ->
                new Scrub(
                    row.getString(1),
                    row.getString(2),
                    row.getLong(3),
                    row.getLong(4),
                    row.getLong(5)))
        .orElse(new Scrub("", "", 0, 0, 0));
  }

  public static void update(Sql sql, Scrub scrub) {
    sql.update(
        "UPDATE @holdfast_store SET scrub_phase = ?, scrub_stream = ?, scrub_sequence = ?, scrub_started = ?, verified_at = ?",
        scrub.phase,
        scrub.streamId,
        scrub.sequence,
        scrub.passStarted,
        scrub.verifiedAt);
  }

  private static byte[] encode(Identity identity, Sealer sealer) {
    FieldWriter fields =
        new FieldWriter(128)
            .text("store")
            .text(identity.id)
            .flag(identity.keyed)
            .flag(identity.adopting);
    return sealer
        .seal(
            Link.ORIGIN,
            identity.firstKey == null
                ? fields
                : fields.number(identity.firstKey).flag(identity.encrypting))
        .bytes();
  }
}
