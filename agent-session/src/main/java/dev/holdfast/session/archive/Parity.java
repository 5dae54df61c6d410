package dev.holdfast.session.archive;

/**
 * Two folds to the same record, compared bit for bit: one from a snapshot, one from the first
 * record. Both also reproduced the digest that each turn recorded when it was live.
 */
public record Parity(StateAt fromSnapshot, StateAt fromStart, boolean identical) {}
