package dev.holdfast.faults.cluster;

import dev.holdfast.faults.cluster.faults.DatabaseServer;
import dev.holdfast.faults.cluster.faults.Freeze;
import dev.holdfast.faults.cluster.faults.Partition;
import dev.holdfast.persistence.testing.PostgresServer;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Optional;

/** Throwaway PostgreSQL servers for the store and for its mirror. */
final class Servers implements AutoCloseable {
  static final Path OUTPUT = Path.of(System.getProperty("holdfast.scenarios", "target/scenarios"));

  final Server primary = new Server();
  final Server mirror = new Server();

  static Tier choose(String asked) {
    return Tier.choose(
        asked,
        new Tier.Obstacles(
            PostgresServer.binaries().isEmpty()
                ? Optional.of("pg_config finds no PostgreSQL server")
                : Freeze.obstacle(),
            Partition.obstacle()));
  }

  /** Fails unless this machine can run the tier in {@code -Dholdfast.tier}. */
  static Servers forAskedTier() {
    choose(System.getProperty("holdfast.tier"));
    return new Servers();
  }

  Trial run(Plan plan, Class<?> nodeMain, String name) throws IOException {
    System.out.println(plan);
    Trial trial = new Scenario(primary, mirror, nodeMain).run(plan, OUTPUT.resolve(name));
    System.out.println(trial);
    return trial;
  }

  @Override
  public void close() {
    primary.server.close();
    mirror.server.close();
  }

  static final class Server implements DatabaseServer {
    private final PostgresServer server =
        PostgresServer.launch("shared_buffers=32MB").orElseThrow();
    private int databases;

    @Override
    public String newDatabase() {
      return TestDatabase.onServer(server.url(), "run_" + ++databases).url();
    }

    @Override
    public ProcessHandle process() {
      try {
        return server.process();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public void crashAndRestart() {
      server.crash();
      server.start();
    }
  }
}
