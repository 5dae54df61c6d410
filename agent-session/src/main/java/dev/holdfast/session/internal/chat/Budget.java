package dev.holdfast.session.internal.chat;

import com.fasterxml.jackson.databind.JsonNode;

/** How much of a history a model is shown, and of each tool's result. */
public record Budget(long tokens, int messages, int exchanges, int resultChars) {
  static final int CHARS_PER_TOKEN = 4;

  /** What providers charge for an image, roughly, whatever its bytes. */
  private static final int MEDIA_CHARS = 1_500 * CHARS_PER_TOKEN;

  Budget half() {
    return new Budget(tokens / 2, messages / 2, exchanges / 2, resultChars);
  }

  /** The characters that a model is charged for. */
  static long chars(JsonNode value) {
    if (value.isTextual()) {
      return value.textValue().length();
    }
    if (value.has("mimeType")) {
      return MEDIA_CHARS;
    }
    long sum = 0;
    for (JsonNode part : value) {
      sum += chars(part);
    }
    return sum;
  }
}
