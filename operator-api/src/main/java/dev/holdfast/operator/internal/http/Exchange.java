package dev.holdfast.operator.internal.http;

import dev.holdfast.session.SessionStatus;
import java.math.BigInteger;
import java.util.Optional;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.util.ByteString;
import org.jspecify.annotations.Nullable;

/** A request that has arrived whole. */
public final class Exchange {
  private final HttpRequest request;
  private final Optional<Identity> identity;
  private final String path;
  private final @Nullable ByteString body;
  private final long bodyLimit;

  /** {@code body} is null if it was over the limit. */
  Exchange(
      HttpRequest request,
      Optional<Identity> identity,
      String path,
      @Nullable ByteString body,
      long bodyLimit) {
    this.identity = identity;
    this.request = request;
    this.path = path;
    this.body = body;
    this.bodyLimit = bodyLimit;
  }

  public HttpRequest request() {
    return request;
  }

  public Optional<Identity> identity() {
    return identity;
  }

  public String method() {
    return request.method().value();
  }

  /** What follows the site's prefix, still percent-encoded. */
  public String path() {
    return path;
  }

  public Optional<String> header(String name) {
    return request.getHeader(name).map(header -> header.value());
  }

  public ByteString body() {
    if (body == null) {
      throw new Problem(
          Problem.Kind.TOO_LARGE,
          "A request's body has at most " + bodyLimit + " bytes (holdfast.http.max-body-size)");
    }
    return body;
  }

  /** Empty if the parameter is missing or has no value. */
  public Optional<String> query(String name) {
    return request
        .getUri()
        .query()
        .get(name)
        .filter(value -> !value.isEmpty())
        .map(value -> withoutNul(name, value));
  }

  public Optional<Long> number(String name, long least, long most) {
    return query(name).map(text -> number(name, text, least, most));
  }

  public static long number(String name, String text, long least, long most) {
    BigInteger value = text.matches("\\d{1,19}") ? new BigInteger(text) : null;
    if (value == null
        || value.bitLength() >= Long.SIZE
        || value.longValue() < least
        || value.longValue() > most) {
      throw new IllegalArgumentException(
          name
              + " must be a whole number from "
              + least
              + (most == Long.MAX_VALUE ? " up" : " to " + most));
    }
    return value.longValue();
  }

  public Optional<SessionStatus> status() {
    return query("status")
        .map(label ->
            SessionStatus.ofLabel(label)
                .orElseThrow(() -> new IllegalArgumentException("There is no status " + label)));
  }

  /** PostgreSQL's text cannot hold one. */
  public static String withoutNul(String name, String value) {
    if (value.indexOf(0) >= 0) {
      throw new IllegalArgumentException(name + " cannot hold a NUL");
    }
    return value;
  }

  public static String operator(String name) {
    if (name.isBlank() || name.length() > 200) {
      throw new IllegalArgumentException("An operator's name has 1 to 200 characters");
    }
    return withoutNul("An operator's name", name);
  }

  /**
   * A JDBC URL can make a driver connect anywhere and run scripts, which the token does not allow.
   */
  public static String folder(String typed) {
    String text = typed.strip();
    if (text.isEmpty() || text.startsWith("jdbc:")) {
      throw new IllegalArgumentException(
          "Through a node, a backup is a folder on that node's machine");
    }
    if (text.startsWith("~")) {
      throw new IllegalArgumentException(
          "Only a shell knows what ~ stands for. Give the folder's full path on the node's machine.");
    }
    return text;
  }

  /** Refuses a change that a browser makes for another site. Other clients send neither header. */
  public void refuseCrossSite() {
    boolean foreign =
        header("Sec-Fetch-Site")
            .map(site -> !site.equals("same-origin") && !site.equals("none"))
            .or(() ->
                header("Origin")
                    .map(origin ->
                        !origin.replaceFirst("^https?://", "").equals(header("Host").orElse(""))))
            .orElse(false);
    if (foreign && !method().equals("GET")) {
      throw new Problem(Problem.Kind.FORBIDDEN, "A page of another site cannot act on this node");
    }
  }
}
