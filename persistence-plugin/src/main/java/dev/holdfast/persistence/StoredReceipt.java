package dev.holdfast.persistence;

import dev.holdfast.guard.receipt.Receipt;

/** A receipt and its number in the store. Later receipts have higher numbers. */
public record StoredReceipt(long id, Receipt receipt) {}
