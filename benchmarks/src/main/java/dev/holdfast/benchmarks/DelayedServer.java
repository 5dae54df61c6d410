package dev.holdfast.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.testing.PostgresServer;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A PostgreSQL server with a slow disk, or at a distance. It needs Linux and a C compiler. */
final class DelayedServer {
  private DelayedServer() {}

  /** It is removed when the JVM exits. */
  static PostgresServer start(boolean slowDisk, Path folder)
      throws IOException, InterruptedException {
    Path source = folder.resolve("delay.c");
    Path library = folder.resolve("delay.so");
    try (InputStream text = requireNonNull(DelayedServer.class.getResourceAsStream("/delay.c"))) {
      Files.copy(text, source);
    }
    List<String> command =
        List.of(
            "cc",
            "-shared",
            "-fPIC",
            "-O2",
            slowDisk ? "-DSLOW_DISK" : "-USLOW_DISK",
            "-o",
            library.toString(),
            source.toString(),
            "-ldl");
    Check.equal("The status of cc", new ProcessBuilder(command).inheritIO().start().waitFor(), 0);
    PostgresServer server =
        PostgresServer.launch()
            .orElseThrow(() -> new IllegalStateException("This suite needs PostgreSQL installed"));
    server.restartWithPreloaded(library);
    checkDelay(TestDatabase.at(server.url()));
    return server;
  }

  /** A library that the loader cannot find is passed over with a mere warning. */
  private static void checkDelay(TestDatabase database) {
    database.update("CREATE TABLE probe (n INTEGER)");
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      for (int commit = 0; commit < 100; commit++) {
        long start = System.nanoTime();
        statement.execute("INSERT INTO probe VALUES (1)");
        Check.that(
            System.nanoTime() - start >= TimeUnit.MILLISECONDS.toNanos(1),
            "The server is not delayed");
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
