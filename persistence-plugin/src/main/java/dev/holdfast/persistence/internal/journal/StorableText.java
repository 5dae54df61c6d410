package dev.holdfast.persistence.internal.journal;

/** Refuses text that a key column would not give back unchanged. */
public final class StorableText {
  public static final int MAX_CHARS = 255;

  private StorableText() {}

  public static String check(String what, String text) {
    if (text.length() > MAX_CHARS) {
      throw new IllegalArgumentException(
          what + " has at most " + MAX_CHARS + " characters, and this one has " + text.length());
    }
    for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
      int point = text.codePointAt(i);
      if (point == 0 || (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE)) {
        throw new IllegalArgumentException(
            what
                + " cannot hold a NUL or half of a surrogate pair, as this one does at index "
                + i);
      }
    }
    return text;
  }
}
