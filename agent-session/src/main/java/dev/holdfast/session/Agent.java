package dev.holdfast.session;

/**
 * The code of one turn. After a crash or a wait it runs again from the top, and each call on the
 * turn that was recorded returns its recorded result. So it must reach the outside world, the clock
 * and random numbers only through the turn.
 */
@FunctionalInterface
public interface Agent<I, O> {
  /**
   * If this throws an exception, the compensations run, changes to the state are dropped unless
   * they were {@linkplain State#keep kept}, and the turn has failed. After an {@link Error} the
   * turn runs again, and is stuck if it gets no further.
   */
  O run(Turn turn, I request) throws Exception;
}
