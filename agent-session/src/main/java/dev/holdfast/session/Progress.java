package dev.holdfast.session;

/**
 * Something that a running turn did.
 *
 * @param text the name of the call, or for {@link Kind#TEXT} what the agent sent
 * @param call the position of the call that it comes from; empty if the turn's own code sent it
 * @param id for {@link Session#progressAfter}
 */
public record Progress(
    long turn, String requestId, Kind kind, String text, String call, String id) {
  /** What happened. */
  public enum Kind {
    TURN_STARTED,
    CALL_STARTED,
    CALL_FINISHED,
    TEXT,
    /**
     * Drop the text that came from {@code call}, whose attempt is void. With no call, drop all the
     * turn's text.
     */
    DISCARD,
    SUSPENDED,
    TURN_ENDED
  }
}
