package dev.holdfast.persistence;

/**
 * The settings do not fit the store. Trying again will not help; the message says what to change.
 */
public final class StoreSetupException extends StoreException {
  private static final long serialVersionUID = 1;

  public StoreSetupException(String message) {
    super(message);
  }
}
