package dev.holdfast.session.internal.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.util.JsonGeneratorDelegate;
import java.io.IOException;

/**
 * Parses what a serializer writes raw, as {@code @JsonRawValue} does: malformed, it would make its
 * record unreadable.
 */
final class CheckedRawValues extends JsonGeneratorDelegate {
  private final JsonFactory factory;

  CheckedRawValues(JsonFactory factory, JsonGenerator target) {
    super(target, false);
    this.factory = factory;
  }

  @Override
  public void writeRawValue(String text) throws IOException {
    try (JsonParser raw = factory.createParser(text)) {
      if (raw.nextToken() != null) {
        copyCurrentStructure(raw);
        if (raw.nextToken() == null) {
          return;
        }
      }
    }
    throw new com.fasterxml.jackson.core.JsonGenerationException(
        "a raw value must be exactly one JSON value", this);
  }

  @Override
  public void writeRawValue(SerializableString text) throws IOException {
    writeRawValue(text.getValue());
  }
}
