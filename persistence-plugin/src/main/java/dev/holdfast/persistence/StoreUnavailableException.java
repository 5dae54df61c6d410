package dev.holdfast.persistence;

import org.jspecify.annotations.Nullable;

/** The database cannot be used now. A write that fails this way may or may not have been stored. */
public final class StoreUnavailableException extends StoreException {
  private static final long serialVersionUID = 1;

  public StoreUnavailableException(String message) {
    super(message);
  }

  public StoreUnavailableException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
