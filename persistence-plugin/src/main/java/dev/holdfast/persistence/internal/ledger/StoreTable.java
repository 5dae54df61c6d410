package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.guard.seal.FieldReader;
import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.Optional;

/**
 * The SQL of {@code holdfast_store}, whose one row says which store this is and how far it is
 * scrubbed.
 */
public final class StoreTable {
  private StoreTable() {}

  /**
   * A store's identity. Its seal proves the id, on which idempotency keys depend, and the signing
   * key.
   *
   * @param adopting it still holds rows of the stock plugin that are not sealed
   */
  public record Identity(String id, boolean keyed, boolean adopting) {}

  /**
   * The scrubber's place.
   *
   * @param passStarted when the pass under way began
   * @param verifiedAt when the last complete pass began; 0 for never
   */
  public record Scrub(
      String phase, String streamId, long sequence, long passStarted, long verifiedAt) {}

  static Optional<Sealed> identity(Sql sql) {
    return sql.first(
        "SELECT identity_record FROM @holdfast_store", row -> Sealed.of(row.getBytes(1)));
  }

  static Identity decode(Sealed record) {
    FieldReader fields = record.fields();
    fields.text();
    return new Identity(fields.text(), fields.flag(), fields.flag());
  }

  /** Fails with a duplicate key if another process was first. */
  static void create(Sql sql, Identity identity, Sealer sealer) {
    sql.update(
        "INSERT INTO @holdfast_store (only_row, identity_record) VALUES (1, ?)",
        (Object) encode(identity, sealer));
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
        .orElseThrow();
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
    return sealer
        .seal(
            Link.ORIGIN,
            new FieldWriter(96)
                .text("store")
                .text(identity.id)
                .flag(identity.keyed)
                .flag(identity.adopting))
        .bytes();
  }
}
