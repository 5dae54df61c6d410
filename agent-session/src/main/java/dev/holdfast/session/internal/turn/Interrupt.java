package dev.holdfast.session.internal.turn;

import java.util.Locale;

/**
 * Unwinds the agent's code. It is an Error so that {@code catch (Exception e)} lets it pass, and it
 * is remembered, so code that catches even this gets no further.
 */
final class Interrupt extends Error {
  private static final long serialVersionUID = 1;

  /** Ordered by precedence, for when parallel branches end differently. */
  enum Reason {
    HALTED,
    SUSPENDED,
    CANCELLED
  }

  final Reason reason;

  Interrupt(Reason reason) {
    super(
        "The turn is " + reason.name().toLowerCase(Locale.ROOT) + ". Let this pass.",
        null,
        false,
        false);
    this.reason = reason;
  }
}
