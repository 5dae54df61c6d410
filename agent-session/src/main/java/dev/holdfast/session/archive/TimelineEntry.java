package dev.holdfast.session.archive;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;

/**
 * One thing that happened in a session. A record can hold several.
 *
 * @param turn the turn that it belongs to, or between turns the last that ended
 * @param type {@code turn}, {@code call}, {@code result}, {@code end} and so on, as in {@code
 *     content}
 * @param summary one line that quotes no values
 * @param content the entry as it is stored
 */
public record TimelineEntry(
    long sequence, Instant at, long turn, String type, String summary, JsonNode content) {}
