package dev.holdfast.faults.cluster.faults;

import dev.holdfast.persistence.concurrent.Waiting;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Drops every packet between one loopback address and some others, with nftables. It works only in
 * a network namespace that has nothing but loopback, so it cannot touch a real machine's firewall.
 * Closing heals it.
 */
public final class Partition implements AutoCloseable {
  private static final String TABLE = "ip holdfast_partition";
  private static final Pattern COUNTER = Pattern.compile("packets (\\d+)");

  private Partition() {}

  /** Returns once a packet has been dropped. */
  public static Partition between(String isolated, List<String> others) {
    if (!Stream.concat(Stream.of(isolated), others.stream())
        .allMatch(address -> address.matches("127(\\.\\d{1,3}){3}"))) {
      throw new IllegalArgumentException(
          "A partition is between loopback addresses, not " + isolated + " and " + others);
    }
    obstacle()
        .ifPresent(why -> {
          throw new IllegalStateException("Cannot partition: " + why);
        });
    Programs.run(
        "nft",
"""
add table %1$s
add chain %1$s input { type filter hook input priority 0; }
add rule %1$s input ip saddr %2$s ip daddr { %3$s } counter drop
add rule %1$s input ip daddr %2$s ip saddr { %3$s } counter drop
"""
            .formatted(TABLE, isolated, String.join(", ", others)));
    Partition partition = new Partition();
    try {
      Waiting.until(
          "a packet to be dropped",
          () ->
              COUNTER
                  .matcher(Programs.run("nft", "list table " + TABLE))
                  .results()
                  .anyMatch(count -> !count.group(1).equals("0")));
      return partition;
    } catch (RuntimeException e) {
      partition.close();
      throw e;
    }
  }

  /** Why this process cannot make a partition, if it cannot. */
  public static Optional<String> obstacle() {
    try {
      for (NetworkInterface network : NetworkInterface.networkInterfaces().toList()) {
        if (network.isUp() && !network.isLoopback()) {
          return Optional.of(
              "this is not a network namespace of the run's own, since it has "
                  + network.getName());
        }
      }
      Programs.run("nft", "list tables");
      return Optional.empty();
    } catch (SocketException | IllegalStateException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public void close() {
    Programs.run("nft", "delete table " + TABLE);
  }
}
