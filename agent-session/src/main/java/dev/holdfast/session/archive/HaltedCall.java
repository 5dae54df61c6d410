package dev.holdfast.session.archive;

import dev.holdfast.session.SessionId;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An effect in doubt, or a request for approval.
 *
 * @param call as in {@link PendingCall#id}
 * @param input the start of its input, as text
 * @param cause why it is in doubt, in words that quote no values; null for an approval
 * @param key its idempotency key; null for an approval
 */
public record HaltedCall(
    SessionId session,
    String call,
    String tool,
    String input,
    Instant since,
    @Nullable String cause,
    @Nullable String key) {}
