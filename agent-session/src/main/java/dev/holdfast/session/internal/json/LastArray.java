package dev.holdfast.session.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.function.Consumer;

/**
 * Splits a JSON object whose last field is its only array or object. Jackson's parser cannot find
 * the places to cut, since it refuses some names that it writes (see {@link HalfPairs}).
 */
public final class LastArray {
  private static final int IN_THE_ARRAY = 2;

  private LastArray() {}

  /**
   * Each piece is the same object, with the next elements of about {@code pieceBytes} in its array.
   */
  public static void split(byte[] json, int pieceBytes, Consumer<byte[]> pieces) {
    int head = 0;
    int from = 0;
    int depth = 0;
    boolean quoted = false;
    for (int at = 0; at < json.length && json.length - from > pieceBytes; at++) {
      byte next = json[at];
      if (quoted) {
        at += next == '\\' ? 1 : 0;
        quoted = next != '"';
      } else if (next == '"') {
        quoted = true;
      } else if (next == '{' || next == '[') {
        if (++depth == IN_THE_ARRAY) {
          head = at + 1;
          from = head;
        }
      } else if (next == '}' || next == ']') {
        depth--;
      } else if (next == ',' && depth == IN_THE_ARRAY && at - from >= pieceBytes) {
        pieces.accept(piece(json, head, from, at, "]}"));
        from = at + 1;
      }
    }
    pieces.accept(from == head ? json : piece(json, head, from, json.length, ""));
  }

  private static byte[] piece(byte[] json, int head, int from, int to, String end) {
    return ByteBuffer.allocate(head + to - from + end.length())
        .put(json, 0, head)
        .put(json, from, to - from)
        .put(end.getBytes(UTF_8))
        .array();
  }
}
