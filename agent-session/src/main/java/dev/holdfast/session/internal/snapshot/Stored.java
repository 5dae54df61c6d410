package dev.holdfast.session.internal.snapshot;

/** What the session's serializer writes to a store. */
public interface Stored {}
