package dev.holdfast.session.internal.record;

import dev.holdfast.session.internal.json.Json;
import org.jspecify.annotations.Nullable;

/**
 * Sets or removes one chunk.
 *
 * @param sameAs in place of a value that the turn has already recorded: a call's position, or
 *     {@link #REQUEST}
 */
public record Change(String key, @Nullable Json value, @Nullable String sameAs) {
  public static final String REQUEST = "request";

  public static Change of(String key, byte @Nullable [] value) {
    return new Change(key, value == null ? null : Json.own(value), null);
  }
}
