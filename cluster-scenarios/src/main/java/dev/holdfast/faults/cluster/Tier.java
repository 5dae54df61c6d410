package dev.holdfast.faults.cluster;

import java.util.Arrays;
import java.util.Optional;

/** How much of the cluster testing runs. Each tier includes those before it. */
public enum Tier {

  /** Every seeded run that drops no packets, and the directed schedules. */
  LONG,
  /** Also the partitions. */
  PRIVILEGED;

  /** What stands in the way on a machine. Each is empty if nothing does. */
  public record Obstacles(Optional<String> toProcesses, Optional<String> toPartitions) {}

  public boolean includes(Plan plan) {
    return this == PRIVILEGED || !plan.fault().dropsPackets();
  }

  /** Throws {@link IllegalStateException} if the tier that was asked for cannot run. */
  public static Tier choose(String asked, Obstacles obstacles) {
    Tier tier =
        Arrays.stream(values())
            .filter(one -> one.name().equalsIgnoreCase(asked))
            .findFirst()
            .orElseThrow(
                () -> new IllegalArgumentException("A tier is long or privileged, not " + asked));
    obstacles
        .toProcesses
        .or(() -> tier == PRIVILEGED ? obstacles.toPartitions : Optional.empty())
        .ifPresent(why -> {
          throw new IllegalStateException(
              "The " + asked + " tier was asked for and cannot run: " + why);
        });
    return tier;
  }
}
