package dev.holdfast.faults.cluster.node;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigRenderOptions;
import dev.holdfast.persistence.concurrent.Waiting;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;

/** Node processes that are killed on closing, and also if this JVM exits first. */
public final class Nodes implements AutoCloseable {
  /** Options for a node that starts quickly and takes little. */
  public static final List<String> LIGHT =
      List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  /**
   * How nodes are started.
   *
   * @param main {@link NodeMain}, or a class that calls {@link NodeMain#serve}
   * @param ownAddresses each node has a loopback address of its own, as a partition needs
   */
  public record Launch(
      Class<?> main, List<String> jvmOptions, Config config, boolean ownAddresses) {}

  private final Path logs;
  private final BiConsumer<NodeProcess, Report> listener;
  private final List<NodeProcess> all = new CopyOnWriteArrayList<>();
  private final Thread onExit = new Thread(() -> all.forEach(NodeProcess::kill));

  /** {@code listener} hears every report but replies, on one thread for each node. */
  public Nodes(Path logs, BiConsumer<NodeProcess, Report> listener) {
    this.logs = logs;
    this.listener = listener;
    Runtime.getRuntime().addShutdownHook(onExit);
  }

  /** Starts {@code size} nodes as a new cluster, and returns when each has seen all of them up. */
  public List<NodeProcess> startCluster(int size, Launch launch) throws IOException {
    List<NodeProcess> cluster = new ArrayList<>();
    for (int i = 0; i < size; i++) {
      NodeProcess node = spawn(launch);
      cluster.add(node);
      Config own =
          ConfigFactory.parseMap(
              Map.of(
                  "pekko.remote.artery.canonical.hostname", node.host(),
                  "pekko.remote.artery.canonical.port", node.port(),
                  "pekko.remote.artery.advanced.tcp.outbound-client-hostname", node.host(),
                  "pekko.cluster.seed-nodes",
                      List.of(
                          "pekko://holdfast@"
                              + cluster.get(0).host()
                              + ":"
                              + cluster.get(0).port())));
      node.send(
          new Order.Start(
              own.withFallback(launch.config)
                  .withFallback(ConfigFactory.parseResources("holdfast-cluster.conf"))
                  .root()
                  .render(ConfigRenderOptions.concise())));
    }
    Waiting.until(
        "the cluster to form",
        () -> {
          if (!cluster.stream().allMatch(NodeProcess::isRunning)) {
            throw new IllegalStateException("A node ended while starting. Its log is in " + logs);
          }
          return cluster.stream()
              .allMatch(node -> cluster.stream().allMatch(other -> node.hasSeen(other, "Up")));
        });
    return cluster;
  }

  public List<NodeProcess> all() {
    return List.copyOf(all);
  }

  public List<NodeProcess> running() {
    return all.stream().filter(NodeProcess::isRunning).toList();
  }

  private NodeProcess spawn(Launch launch) throws IOException {
    int index = all.size();
    String host = launch.ownAddresses ? "127.0.0." + (11 + index) : "127.0.0.1";
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                // Standard output carries the reports, so the JVM must keep off it.
                "-XX:+DisplayVMOutputToStderr",
                "-Xlog:disable",
                "-XX:-UsePerfData",
                "-Dorg.slf4j.simpleLogger.showDateTime=true"));
    command.addAll(launch.jvmOptions);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), launch.main.getName()));
    int port = freePort(host);
    NodeProcess node =
        new NodeProcess(
            index,
            host,
            port,
            new ProcessBuilder(command)
                .redirectError(logs.resolve("node-" + index + ".log").toFile())
                .start());
    all.add(node);
    node.listen(listener);
    return node;
  }

  /** Below the ports of outgoing connections, one of which could take it while the node starts. */
  private int freePort(String host) throws IOException {
    for (int attempts = 100; ; attempts--) {
      int port = ThreadLocalRandom.current().nextInt(10_000, 30_000);
      try (ServerSocket free = new ServerSocket(port, 1, InetAddress.getByName(host))) {
        if (all.stream().noneMatch(node -> node.port() == port)) {
          return free.getLocalPort();
        }
      } catch (IOException e) {
        if (attempts <= 0) {
          throw e;
        }
      }
    }
  }

  @Override
  public void close() {
    all.forEach(NodeProcess::kill);
    Runtime.getRuntime().removeShutdownHook(onExit);
  }
}
