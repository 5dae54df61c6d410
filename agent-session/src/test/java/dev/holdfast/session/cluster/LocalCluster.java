package dev.holdfast.session.cluster;

import static org.awaitility.Awaitility.await;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.HoldfastSetup;
import dev.holdfast.session.MovableClock;
import dev.holdfast.session.Session;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.archive.SessionSummary;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.typed.Cluster;
import org.junit.jupiter.api.Assumptions;

/**
 * Nodes in this JVM, from a shipped configuration, that talk over TCP and share one PostgreSQL
 * database.
 */
public final class LocalCluster implements AutoCloseable {
  static final Duration TIME_LIMIT = Duration.ofSeconds(60);

  /** Quick to converge, and too patient to take a slow machine for a lost node. */
  private static final Config TIMING =
      ConfigFactory.parseString(
"""
pekko.cluster {
  jmx.enabled = off
  gossip-interval = 100ms
  leader-actions-interval = 100ms
  periodic-tasks-initial-delay = 100ms
  failure-detector.acceptable-heartbeat-pause = 60s
  singleton.hand-over-retry-interval = 200ms
  singleton.min-number-of-hand-over-retries = 300
}
pekko.remote.watch-failure-detector.acceptable-heartbeat-pause = 60s
holdfast.sessions.sweep-interval = 100ms
""");

  final List<Integer> ports;
  private final TestDatabase database = database();
  private final String file;
  private final IntFunction<String> settings;
  private final BiFunction<Integer, Holdfast, Sessions<String, String>> agent;
  private final Map<Integer, EmbeddedHoldfast> nodes = new ConcurrentHashMap<>();
  private final Map<Integer, Sessions<String, String>> sessions = new ConcurrentHashMap<>();
  private final MovableClock clock = new MovableClock();

  LocalCluster(
      String file,
      List<Integer> ports,
      IntFunction<String> settings,
      BiFunction<Integer, Holdfast, Sessions<String, String>> agent) {
    this.file = file;
    this.ports = ports;
    this.settings = settings;
    this.agent = agent;
    try {
      // The first seed node comes last, and so need not wait for the others to answer.
      for (int node = ports.size() - 1; node >= 0; node--) {
        start(node);
      }
      awaitAllUp();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  static TestDatabase database() {
    Assumptions.assumeTrue(
        Backend.available().contains(Backend.POSTGRESQL), "A cluster needs PostgreSQL");
    return Backend.POSTGRESQL.create(Path.of("unused"));
  }

  /** Below the ports of outgoing connections, one of which could take it while a node restarts. */
  public static List<Integer> freePorts(int count) {
    return new Random()
        .ints(10_000, 30_000)
        .distinct()
        .filter(port -> {
          try (ServerSocket free = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return free.isBound();
          } catch (IOException taken) {
            return false;
          }
        })
        .limit(count)
        .boxed()
        .toList();
  }

  static <T> T get(CompletionStage<T> stage) {
    return stage.toCompletableFuture().orTimeout(TIME_LIMIT.toSeconds(), TimeUnit.SECONDS).join();
  }

  static void eventually(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(25)).atMost(TIME_LIMIT).until(condition);
  }

  void start(int node) {
    Config config =
        ConfigFactory.parseString(settings.apply(node))
            .withFallback(TIMING)
            .withFallback(ConfigFactory.parseFile(new File("../config/" + file)))
            .withFallback(
                ConfigFactory.parseMap(
                    Map.of("HOLDFAST_STORE", database.url(), "HOLDFAST_PORT", ports.get(node))));
    EmbeddedHoldfast started =
        EmbeddedHoldfast.start(config, HoldfastSetup.defaults().withClock(clock));
    nodes.put(node, started);
    sessions.put(node, agent.apply(node, started.holdfast()));
  }

  CompletableFuture<Void> stop(int node) {
    return CompletableFuture.runAsync(nodes.remove(node)::close, task -> new Thread(task).start());
  }

  /** Waits until the running nodes are the members, and all are up. */
  void awaitAllUp() {
    eventually(() ->
        nodes.values().stream()
            .map(node -> Cluster.get(node.system()).state().members())
            .allMatch(members ->
                members.size() == nodes.size()
                    && members.forall(member -> member.status().equals(MemberStatus.up()))));
  }

  Session<String, String> through(int node, String session) {
    return sessions.get(node).get(session);
  }

  SessionSummary summary(SessionId id) {
    return get(
        nodes
            .values()
            .iterator()
            .next()
            .holdfast()
            .operations()
            .read(archive -> archive.summary(id)));
  }

  void skip(Duration time) {
    clock.skip(time);
  }

  @Override
  public void close() {
    List.copyOf(nodes.keySet()).stream().map(this::stop).toList().forEach(CompletableFuture::join);
  }
}
