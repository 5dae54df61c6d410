package dev.holdfast.faults.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.faults.cluster.faults.Partition;
import dev.holdfast.faults.cluster.node.Moment;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TierTest {
  private static final Tier.Obstacles NONE = new Tier.Obstacles(Optional.empty(), Optional.empty());
  private static final Tier.Obstacles UNPRIVILEGED =
      new Tier.Obstacles(Optional.empty(), Optional.of("no nftables"));
  private static final Tier.Obstacles NO_DATABASE =
      new Tier.Obstacles(Optional.of("no PostgreSQL"), Optional.empty());

  @Test
  void aTierThatWasAskedForAndCannotRunFails() {
    assertThatThrownBy(() -> Tier.choose("privileged", UNPRIVILEGED))
        .hasMessageContainingAll("privileged", "no nftables");
    assertThatThrownBy(() -> Tier.choose("long", NO_DATABASE))
        .hasMessageContaining("no PostgreSQL");
    assertThatThrownBy(() -> Tier.choose("longer", NONE)).hasMessageContaining("not longer");
  }

  @Test
  void onlyThePrivilegedTierDropsPackets() {
    List<Plan> plans = LongStream.rangeClosed(1, 30).mapToObj(Plan::of).toList();

    assertThat(plans).allMatch(Tier.choose("privileged", NONE)::includes);
    assertThat(plans)
        .allMatch(plan ->
            Tier.choose("long", UNPRIVILEGED).includes(plan) != plan.fault().dropsPackets());
  }

  @Test
  void theCampaignsSeedsCoverEveryFaultAndEveryMoment() {
    List<Plan> plans = LongStream.rangeClosed(1, 30).mapToObj(Plan::of).toList();

    assertThat(plans)
        .extracting(Plan::fault)
        .containsAll(EnumSet.complementOf(EnumSet.of(Plan.Fault.NONE)));
    assertThat(plans).extracting(Plan::moment).contains(Moment.values());
    assertThat(plans)
        .filteredOn(plan -> plan.fault() == Plan.Fault.LONG_FREEZE)
        .extracting(Plan::moment)
        .contains(Moment.REPAIR_UNCOMMITTED, Moment.APPEND_UNCOMMITTED);
  }

  @Test
  void aPartitionTakesOnlyLoopbackAddresses() {
    assertThatThrownBy(() -> Partition.between("not an address", List.of("127.0.0.12")))
        .isInstanceOf(IllegalArgumentException.class);
  }
}
