package dev.holdfast.session.internal.turn;

import dev.holdfast.session.Calls;

/** What Holdfast's own agents need to know of a turn, beyond its public interface. */
public final class Turns {
  private Turns() {}

  /** Whether it began in record format r1, and so has none of the calls that were added since. */
  public static boolean beganInR1(Calls calls) {
    return calls instanceof Scope scope && scope.execution.turn.beganInR1();
  }
}
