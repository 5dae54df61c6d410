package dev.holdfast.session;

import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Names a session: its agent, and its name among that agent's sessions. Written {@code agent/name}.
 */
public record SessionId(String agent, String name) {
  /** What the stream of every session starts with. */
  public static final String STREAM_PREFIX = "session:";

  public static final int MAX_NAME_CHARS = 200;

  private static final Pattern AGENT = Pattern.compile("[\\w.-]{1,40}");

  public SessionId {
    checkAgent(agent);
    if (name.isEmpty() || name.length() > MAX_NAME_CHARS) {
      throw new IllegalArgumentException(
          "A session's name has 1 to "
              + MAX_NAME_CHARS
              + " characters, and this one has "
              + name.length());
    }
    if (name.codePoints()
        .anyMatch(point -> point == 0 || Character.getType(point) == Character.SURROGATE)) {
      throw new IllegalArgumentException(
          "A session's name cannot hold a NUL or half of a surrogate pair");
    }
  }

  static void checkAgent(String agent) {
    if (!AGENT.matcher(agent).matches()) {
      throw new IllegalArgumentException(
          "An agent's name has 1 to 40 letters, digits, dots, dashes and underscores");
    }
  }

  public static SessionId parse(String text) {
    int slash = text.indexOf('/');
    if (slash < 0) {
      throw new IllegalArgumentException("A session's id is written agent/name");
    }
    return new SessionId(text.substring(0, slash), text.substring(slash + 1));
  }

  /** Empty for a stream that is not a session's. */
  public static Optional<SessionId> ofStream(String streamId) {
    try {
      return streamId.startsWith(STREAM_PREFIX)
          ? Optional.of(parse(streamId.substring(STREAM_PREFIX.length())))
          : Optional.empty();
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  /** Its persistence id. */
  public String streamId() {
    return STREAM_PREFIX + this;
  }

  @Override
  public String toString() {
    return agent + "/" + name;
  }
}
