package dev.holdfast.session.internal.turn;

import dev.holdfast.session.Calls;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Callable;

/** What Holdfast's own agents need to know of a turn, beyond its public interface. */
public final class Turns {
  private static final ScopedValue<Calls> CURRENT = ScopedValue.newInstance();

  private Turns() {}

  /** Throws again a wait or a cancel that a library has swallowed. */
  public static void rethrowStop(Calls calls) {
    scopeOf(calls).check();
  }

  /** Whether the record has this {@link Calls#version} marker. */
  public static boolean hasMarker(Calls calls, String change) {
    return scopeOf(calls).execution.turn.calls().containsKey(Scope.MARKER + change);
  }

  /** The test kit stands in for a turn, but not for its state. */
  private static Scope scopeOf(Calls calls) {
    return ((TurnState) calls.state()).scope;
  }

  /** See {@link Calls#current}. */
  public static Calls current() {
    if (!CURRENT.isBound()) {
      throw new IllegalStateException(
          "This thread runs no turn. Call this from an agent's own code, and send the agent a request.");
    }
    return CURRENT.get();
  }

  /** Runs the code of a turn or a branch, with {@code calls} as its current ones. */
  public static <T> T within(Calls calls, Callable<T> code) throws Exception {
    return ScopedValue.where(CURRENT, calls).call(code::call);
  }

  /** Whether it began in record format r1, and so has none of the calls that were added since. */
  public static boolean beganInR1(Calls calls) {
    return scopeOf(calls).execution.turn.beganInR1();
  }

  /**
   * A timeout worked out from an earlier {@code now()} would end late by all the time since, such
   * as an outage.
   */
  public static <T> Optional<T> awaitSignalUntil(
      Calls turn, String name, Class<T> type, Instant deadline) {
    return scopeOf(turn).awaitSignalUntil(name, type, deadline);
  }
}
