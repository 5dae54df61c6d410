package dev.holdfast.guard.seal;

/**
 * Names one record of a chain. Sequence numbers may skip, so a seal names its predecessor whole.
 */
public record Link(long sequence, Hash hash) {
  /** What the first record of a chain follows. */
  public static final Link ORIGIN = new Link(0, Hash.ZERO);

  /** How a record that names {@code predecessor} joins a chain that has reached this link. */
  public Joint joint(Link predecessor) {
    if (equals(predecessor)) {
      return Joint.WHOLE;
    }
    return predecessor.sequence > sequence ? Joint.GAP : Joint.BROKEN;
  }

  /** The ways in which two neighbouring records can meet. */
  public enum Joint {
    WHOLE,
    /** Records between the two are missing. */
    GAP,
    /** The later record follows another history. */
    BROKEN
  }
}
