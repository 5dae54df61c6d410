package dev.holdfast.session.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

class DiscoveryTest {
  @Test
  void theShippedConfigurationIsAClusterThatLeavesJoiningToTheBootstrap() {
    Config config =
        ConfigFactory.load(
            ConfigFactory.parseFile(new File("../config/cluster-discovery.conf"))
                .withFallback(ConfigFactory.parseMap(Map.of("HOLDFAST_HOST", "node-1"))));

    assertThat(config.getStringList("pekko.cluster.seed-nodes")).isEmpty();
    assertThat(config.getString("pekko.cluster.downing-provider-class"))
        .contains("SplitBrainResolver");
    assertThat(config.getString("pekko.management.http.hostname")).isEqualTo("node-1");
  }

  @Test
  @org.junit.jupiter.api.condition.EnabledIfSystemProperty(
      named = "holdfast.discovery",
      matches = "true")
  void nodesFindEachOtherThroughPekkoManagement() {
    List<Integer> ports = LocalCluster.freePorts(4);
    // A fixed list stands in for DNS.
    IntFunction<String> settings =
        node ->
"""
pekko.fail-mixed-versions = off
pekko.management.http.port = %d
pekko.management.cluster.bootstrap {
  contact-point { probe-interval = 200ms, filter-on-fallback-port = off }
  contact-point-discovery { discovery-method = config, required-contact-point-nr = 2, stable-margin = 200ms, interval = 200ms }
}
pekko.discovery.config.services.holdfast.endpoints = [{host = "127.0.0.1", port = %d}, {host = "127.0.0.1", port = %d}]
"""
                .formatted(ports.get(2 + node), ports.get(2), ports.get(3));
    try (LocalCluster cluster =
        new LocalCluster(
            "cluster-discovery.conf",
            ports.subList(0, 2),
            settings,
            (node, holdfast) ->
                holdfast.register(
                    "agent",
                    String.class,
                    String.class,
                    (turn, request) -> "turn " + turn.number()))) {
      assertThat(LocalCluster.get(cluster.through(0, "s").ask("a", ""))).isEqualTo("turn 1");
      assertThat(LocalCluster.get(cluster.through(1, "s").ask("b", ""))).isEqualTo("turn 2");
    }
  }
}
