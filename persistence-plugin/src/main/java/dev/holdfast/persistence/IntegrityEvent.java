package dev.holdfast.persistence;

import dev.holdfast.guard.receipt.Receipt;

/** Published on the actor system's event stream, and logged, as damage is found and dealt with. */
public sealed interface IntegrityEvent {
  /** A stream is halted. */
  record Quarantined(String streamId, String damage) implements IntegrityEvent {}

  /** A receipt was stored. */
  record ReceiptIssued(Receipt receipt) implements IntegrityEvent {}

  /** A halted stream is whole again. */
  record Released(String streamId) implements IntegrityEvent {}
}
