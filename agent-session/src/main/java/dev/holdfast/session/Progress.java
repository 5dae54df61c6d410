package dev.holdfast.session;

/**
 * Something that a running turn did. Progress is live only, and a turn that runs again may repeat
 * some.
 *
 * @param text the name of the call, or for {@link Kind#TEXT} what the agent sent
 */
public record Progress(long turn, String requestId, Kind kind, String text) {
  /** What happened. */
  public enum Kind {
    TURN_STARTED,
    CALL_STARTED,
    CALL_FINISHED,
    TEXT,
    SUSPENDED,
    TURN_ENDED
  }
}
