package dev.holdfast.persistence.internal.sql;

import dev.holdfast.persistence.StoreException;
import java.util.Optional;
import java.util.function.Supplier;

/** The database is up, but refused one statement. Nothing of its transaction was stored. */
public final class RefusedStatementException extends StoreException {
  private static final long serialVersionUID = 1;

  /** Why. */
  public enum Reason {
    DUPLICATE_KEY,
    /** A lock or a deadlock: trying again may succeed. */
    CONTENDED,
    MISSING_TABLE,
    /** It met a page or a row that the database cannot read. */
    UNREADABLE,
    OTHER
  }

  private final Reason reason;

  RefusedStatementException(Reason reason, String message) {
    super(message);
    this.reason = reason;
  }

  public Reason reason() {
    return reason;
  }

  /** Empty if {@code work} meets damage that it cannot go round. */
  public static <T> Optional<T> unlessUnreadable(Supplier<T> work) {
    try {
      return Optional.of(work.get());
    } catch (RefusedStatementException e) {
      if (e.reason != Reason.UNREADABLE) {
        throw e;
      }
      return Optional.empty();
    }
  }
}
