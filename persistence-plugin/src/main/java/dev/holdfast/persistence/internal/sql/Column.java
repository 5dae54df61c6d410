package dev.holdfast.persistence.internal.sql;

import java.lang.reflect.Array;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A column, and how to take its value from a row object. */
public record Column<R>(String name, Type type, Value<R> value) {
  /** Takes one value from a row object. */
  public interface Value<R> {
    @Nullable Object of(R row);
  }

  /** The SQL types in use, by their PostgreSQL names. */
  public enum Type {
    VARCHAR(String.class),
    BIGINT(Long.class),
    INTEGER(Integer.class),
    BOOLEAN(Boolean.class),
    BYTEA(byte[].class);

    private final Class<?> javaType;

    Type(Class<?> javaType) {
      this.javaType = javaType;
    }
  }

  /** This column of all {@code rows}, as one array parameter. */
  public Object array(List<R> rows) {
    @Nullable Object[] values = (Object[]) Array.newInstance(type.javaType, rows.size());
    for (int i = 0; i < values.length; i++) {
      values[i] = value.of(rows.get(i));
    }
    return values;
  }

  /** {@code pattern} for each column, with its name for {@code %1$s} and type for {@code %2$s}. */
  public static <R> String join(List<Column<R>> columns, String pattern) {
    return columns.stream()
        .map(c -> pattern.formatted(c.name, c.type))
        .collect(Collectors.joining(", "));
  }

  /** The values of {@code row}, then {@code more}. */
  public static <R> @Nullable Object[] values(
      List<Column<R>> columns, R row, @Nullable Object... more) {
    @Nullable Object[] values = new Object[columns.size() + more.length];
    for (int i = 0; i < columns.size(); i++) {
      values[i] = columns.get(i).value.of(row);
    }
    System.arraycopy(more, 0, values, columns.size(), more.length);
    return values;
  }
}
