package dev.holdfast.session;

import java.io.Serializable;

/**
 * The first point at which code departs from a recorded turn.
 *
 * @param position where in the turn, such as {@code 3} or {@code 2.0.1} inside a parallel branch
 * @param problem what differs; it quotes no values, so it is fit for logs
 * @param recorded the value in the record, or empty
 * @param actual the value that the code gave, or empty
 */
public record Divergence(
    String session, long turn, String position, String problem, String recorded, String actual)
    implements Serializable {
  @Override
  public String toString() {
    return "Turn " + turn + " of " + session + " diverges at " + position + ": " + problem;
  }
}
