package dev.holdfast.session.archive;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;

/**
 * An effect that was performed.
 *
 * @param id its turn and position
 * @param at when its outcome was recorded
 */
public record DoneEffect(String id, String name, JsonNode input, Instant at) {}
