package dev.holdfast.persistence;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A stream, as its head describes it.
 *
 * @param erasedBy who erased it, if they were named
 * @param damage why it is quarantined or its head cannot be trusted; null when it is usable
 */
public record StreamInfo(
    String id,
    long lastSequence,
    long deletedTo,
    Instant updatedAt,
    StreamStatus status,
    boolean erased,
    @Nullable String erasedBy,
    @Nullable String damage) {}
