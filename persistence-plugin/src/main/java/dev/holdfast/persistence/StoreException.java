package dev.holdfast.persistence;

import org.jspecify.annotations.Nullable;

/** A store could not do what was asked. Subclasses say what the caller can do about it. */
public class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public StoreException(String message) {
    super(message);
  }

  public StoreException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
