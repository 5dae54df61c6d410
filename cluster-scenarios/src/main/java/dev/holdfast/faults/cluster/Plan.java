package dev.holdfast.faults.cluster;

import dev.holdfast.faults.cluster.node.Moment;
import java.util.List;

/**
 * What a run does. The seed also chooses the damage and the clients' calls; the system's own timing
 * varies.
 */
public record Plan(long seed, Fault fault, Moment moment) {
  /**
   * What happens to the node that is held at the plan's moment, or to a database while it is held.
   */
  public enum Fault {
    /** The control: the same damage and load, and no fault. Its history is unknown at best. */
    NONE,
    KILL,
    /** SIGSTOP, then SIGCONT before the node is downed. */
    SHORT_FREEZE,
    /** SIGSTOP, then SIGCONT once the others have removed the node and done its work. */
    LONG_FREEZE,
    /** Cut off from the other nodes but not from the database, until the resolver has decided. */
    PARTITION,
    /**
     * As a partition, but the node never downs itself, so it serves its sessions beside their new
     * owners.
     */
    SPLIT_BRAIN,
    DATABASE_RESTART,
    MIRROR_FREEZE;

    public boolean dropsPackets() {
      return this == PARTITION || this == SPLIT_BRAIN;
    }

    /** Whether the split-brain resolver is meant to act. */
    boolean endsInDowning() {
      return this == KILL || this == LONG_FREEZE || this == PARTITION;
    }
  }

  private static final List<Fault> FAULTS =
      List.of(
          Fault.KILL,
          Fault.SHORT_FREEZE,
          Fault.LONG_FREEZE,
          Fault.PARTITION,
          Fault.SPLIT_BRAIN,
          Fault.DATABASE_RESTART);

  /** Any 7 seeds in a row cover every fault, and any 49 every moment of each. */
  public static Plan of(long seed) {
    int faults = FAULTS.size() + 1;
    int kind = Math.floorMod(seed, faults);
    if (kind == FAULTS.size()) {
      return new Plan(seed, Fault.MIRROR_FREEZE, Moment.READING_MIRROR);
    }
    Moment[] moments = Moment.values();
    return new Plan(
        seed,
        FAULTS.get(kind),
        moments[Math.floorMod(2 * Math.floorDiv(seed, faults) + 2L * kind + 5, moments.length)]);
  }

  @Override
  public String toString() {
    return "seed " + seed + ": " + fault + " at " + moment;
  }
}
