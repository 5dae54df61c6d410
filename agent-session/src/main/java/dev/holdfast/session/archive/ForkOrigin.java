package dev.holdfast.session.archive;

import dev.holdfast.session.SessionId;
import java.time.Instant;

/**
 * A fork began with the state of {@code parent} after {@code turn}. The turns up to that one are
 * the parent's.
 */
public record ForkOrigin(SessionId parent, long turn, String operator, Instant at) {}
