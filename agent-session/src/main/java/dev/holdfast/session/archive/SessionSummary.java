package dev.holdfast.session.archive;

import dev.holdfast.session.Failure;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A session, as its head describes it.
 *
 * @param records how many records it has, which is also the last one's sequence number
 * @param wakeAt when its next timer is due, if it is waiting or stuck
 * @param damage what is wrong, if it is quarantined
 * @param stuckOn what ended the last run of its turn, if it is stuck
 */
public record SessionSummary(
    SessionId id,
    SessionStatus status,
    long records,
    Instant updatedAt,
    @Nullable Instant wakeAt,
    @Nullable String damage,
    @Nullable Failure stuckOn) {}
