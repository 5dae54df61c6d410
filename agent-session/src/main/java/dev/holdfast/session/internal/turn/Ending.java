package dev.holdfast.session.internal.turn;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.Failure;
import dev.holdfast.session.internal.record.Entry;

/** How one run of a turn's code ended. */
public sealed interface Ending {
  /** The turn is over or suspended, as {@code last} says. The caller commits it. */
  record Reached(Entry last) implements Ending {}

  record Diverged(Divergence divergence) implements Ending {}

  /** Nothing may be written until the state has been folded again. */
  record Flipped(BitFlipException flip) implements Ending {}

  /** An Error ended the run. The turn will run again, until it is stuck. */
  record Errored(Failure failure) implements Ending {}

  /** The run was stopped, or could not record. The turn will run again. */
  record Stopped() implements Ending {}
}
