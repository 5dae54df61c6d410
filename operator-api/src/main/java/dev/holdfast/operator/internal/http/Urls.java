package dev.holdfast.operator.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;

/** How any text travels in a URL. */
public final class Urls {
  private Urls() {}

  /**
   * Clients and servers drop the segments "." and "..", so those, and what they would then look
   * like, get a tilde.
   */
  public static String segment(String text) {
    return encode(text.matches("~*\\.\\.?") ? "~" + text : text);
  }

  public static String fromSegment(String segment) {
    String text = URLDecoder.decode(segment.replace("+", "%2B"), UTF_8);
    return text.matches("~+\\.\\.?") ? text.substring(1) : text;
  }

  /** {@code path} with a query of names and values in turn. A null value is left out. */
  public static String with(String path, @Nullable Object... pairs) {
    java.util.StringJoiner query = new java.util.StringJoiner("&", "?", "").setEmptyValue("");
    for (int i = 0; i < pairs.length; i += 2) {
      if (pairs[i + 1] != null) {
        query.add(pairs[i] + "=" + encode(String.valueOf(pairs[i + 1])));
      }
    }
    return path + query;
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }
}
