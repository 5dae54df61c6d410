package dev.holdfast.session;

/**
 * The code of one turn. After a crash or a wait it runs again from the top, and each call on the
 * turn that was recorded returns its recorded result. So it must reach the outside world, the clock
 * and random numbers only through the turn.
 */
@FunctionalInterface
public interface Agent<I, O> {
  /**
   * If this throws, the compensations run, changes to the state are dropped, and the turn has
   * failed.
   */
  O run(Turn turn, I request) throws Exception;
}
