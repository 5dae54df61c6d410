package dev.holdfast.faults.cluster;

import java.util.Arrays;
import java.util.Optional;

/** How much of the cluster testing runs. Each tier includes those before it. */
public enum Tier {
  /** One kill and one freeze. */
  SHORT,
  /** Every seeded run that drops no packets, and the directed schedules. */
  LONG,
  /** Also the partitions. */
  PRIVILEGED;

  /** What stands in the way on a machine. Each is empty if nothing does. */
  public record Obstacles(Optional<String> toProcesses, Optional<String> toPartitions) {}

  /** Which tier runs, if any, and why. */
  public record Choice(Optional<Tier> tier, String why) {
    public boolean includes(Tier wanted) {
      return tier.filter(chosen -> chosen.compareTo(wanted) >= 0).isPresent();
    }

    public boolean includes(Plan plan) {
      return includes(plan.fault().dropsPackets() ? PRIVILEGED : LONG);
    }
  }

  /**
   * With nothing asked for, the short tier runs if it can.
   *
   * @param asked a tier's name, or empty
   * @throws IllegalStateException if the tier that was asked for cannot run
   */
  public static Choice choose(String asked, Obstacles obstacles) {
    if (asked.isEmpty()) {
      return obstacles
          .toProcesses
          .map(why -> new Choice(Optional.empty(), "no cluster scenario runs: " + why))
          .orElse(new Choice(Optional.of(SHORT), "the short tier runs, as no other was asked for"));
    }
    Tier tier =
        Arrays.stream(values())
            .filter(one -> one.name().equalsIgnoreCase(asked))
            .findFirst()
            .orElseThrow(() ->
                new IllegalArgumentException("A tier is short, long or privileged, not " + asked));
    obstacles
        .toProcesses
        .or(() -> tier == PRIVILEGED ? obstacles.toPartitions : Optional.empty())
        .ifPresent(why -> {
          throw new IllegalStateException(
              "The " + asked + " tier was asked for and cannot run: " + why);
        });
    return new Choice(Optional.of(tier), "the " + asked + " tier runs, as asked");
  }
}
