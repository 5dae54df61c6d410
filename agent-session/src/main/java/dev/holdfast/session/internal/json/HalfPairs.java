package dev.holdfast.session.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.regex.Pattern;

/**
 * Jackson writes half a surrogate pair as an escape, and refuses to read that escape in a
 * property's name. It does read the character itself. So JSON is parsed as text in which those
 * escapes are undone.
 */
final class HalfPairs {
  private static final Pattern ESCAPES =
      Pattern.compile("\\\\(?:\\\\|uD[89AB]..\\\\u[dD][c-fC-F]..|u(D[89A-F][0-9A-F]{2}))");
  private static final Pattern HALF = Pattern.compile("\\p{Cs}");

  private HalfPairs() {}

  static String toText(byte[] json) {
    String text = new String(json, UTF_8);
    return !text.contains("\\uD")
        ? text
        : ESCAPES
            .matcher(text)
            .replaceAll(escape ->
                escape.group(1) == null
                    ? "$0"
                    : Character.toString(Integer.parseInt(escape.group(1), 16)));
  }

  /** Undoes {@link #toText}, byte for byte. */
  static byte[] toBytes(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return new String(bytes, UTF_8).equals(text)
        ? bytes
        : HALF.matcher(text)
            .replaceAll(half -> "\\\\u%04X".formatted((int) half.group().charAt(0)))
            .getBytes(UTF_8);
  }
}
