package dev.holdfast.session;

import com.fasterxml.jackson.databind.JsonNode;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/**
 * The mapping between users' values and JSON that this node's sessions use, for an API in front of
 * them.
 */
public interface JsonValues {
  /**
   * Reads what a client sent. A property that {@code type} does not know is refused.
   *
   * @throws IllegalArgumentException with what does not fit, which may quote the JSON
   */
  @Nullable Object read(JsonNode json, Type type);

  /** The JSON under which {@code value} is recorded. */
  JsonNode write(@Nullable Object value);
}
