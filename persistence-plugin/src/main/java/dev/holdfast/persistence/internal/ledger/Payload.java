package dev.holdfast.persistence.internal.ledger;

import dev.holdfast.guard.seal.FieldReader;
import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.persistence.internal.sql.Column;
import dev.holdfast.persistence.internal.sql.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An object in its serialized form. All three parts are null for absent metadata. */
@SuppressWarnings("ArrayRecordComponent") // Rows are passed along and never compared or changed.
public record Payload(
    @Nullable Long serializerId, @Nullable String manifest, byte @Nullable [] bytes) {
  public static final Payload NONE = new Payload(null, null, null);

  static Payload read(ResultSet row, int firstColumn) throws SQLException {
    return new Payload(
        Sql.optionalLong(row, firstColumn),
        row.getString(firstColumn + 1),
        row.getBytes(firstColumn + 2));
  }

  static Payload read(FieldReader fields) {
    return new Payload(fields.optionalNumber(), fields.optionalText(), fields.optionalBytes());
  }

  static <R> List<Column<R>> columns(String prefix, Function<R, Payload> payload) {
    return List.of(
        new Column<>(
            prefix + "_ser_id", Column.Type.BIGINT, row -> payload.apply(row).serializerId),
        new Column<>(
            prefix + "_ser_manifest", Column.Type.VARCHAR, row -> payload.apply(row).manifest),
        new Column<>(prefix + "_payload", Column.Type.BYTEA, row -> payload.apply(row).bytes));
  }

  FieldWriter writeTo(FieldWriter fields) {
    return fields.optionalNumber(serializerId).text(manifest).bytes(bytes);
  }

  Payload withBytes(byte[] newBytes) {
    return new Payload(serializerId, manifest, newBytes);
  }

  /** The same with other bytes, unless it has none. */
  public Payload map(UnaryOperator<byte[]> change) {
    return bytes == null ? this : withBytes(change.apply(bytes));
  }

  public int size() {
    return bytes == null ? 0 : bytes.length;
  }
}
