package dev.holdfast.persistence;

/** How a store is opened. */
public enum Access {
  /** It must exist, and nothing is written. */
  READ,
  /** It must exist. */
  WRITE,
  /** It is created if it does not exist. */
  CREATE
}
