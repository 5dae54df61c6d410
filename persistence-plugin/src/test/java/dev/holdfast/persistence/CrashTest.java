package dev.holdfast.persistence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.PostgresServer;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.persistence.testing.TestNode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@SuppressWarnings("try") // The writers run for as long as their block does.
class CrashTest {
  private static final int KILLED = 128 + 9;

  @TempDir Path folder;

  private final Writers.History history = new Writers.History();

  @OnEachBackend
  void killingAWritingProcessLosesNothingAcknowledged(Backend backend) throws Exception {
    TestDatabase database = backend.create(folder);
    for (int life = 0; life < (backend == Backend.H2 ? 2 : 1); life++) {
      try (Child child = new Child(database)) {
        history.awaitProgress();
        assertThat(child.kill()).isEqualTo(KILLED);
      }
      try (TestNode node = TestNode.on(database)) {
        history.assertAllIsIn(node);
      }
    }
    assertThat(history.failures).isEmpty();
  }

  /** A copy of an open file is what a kill would leave, so this tries a kill after every commit. */
  @Test
  void anH2FileOpensAtItsLastCommitWhereverThatWasPlaced() throws IOException {
    try (TestNode node = TestNode.on(TestDatabase.at(StoreLocation.of(folder).url()))) {
      for (int n = 1; n <= 80; n++) {
        node.write("s", n, n);
        Path copy = Files.createDirectory(folder.resolve("copy-" + n));
        Files.copy(folder.resolve("holdfast.mv.db"), copy.resolve("holdfast.mv.db"));
        assertThat(
                TestDatabase.at(StoreLocation.of(copy).url())
                    .query(Long.class, "SELECT sequence_number FROM holdfast_head"))
            .containsExactly((long) n);
      }
    }
  }

  @Test
  void writersRideOutAServerCrashEvenIfTheServerCommitsAsynchronously() {
    try (PostgresServer server =
            PostgresServer.launchOrSkip("synchronous_commit=off", "wal_writer_delay=10000");
        TestNode node = TestNode.on(TestDatabase.at(server.url()))) {
      try (Writers _ = new Writers(node, history)) {
        history.awaitProgress();
        server.crash();
        assertThatThrownBy(() -> node.store().countStreams())
            .isInstanceOf(StoreUnavailableException.class);
        server.start();
        history.awaitProgress();
      }
      assertThat(history.failures).isEmpty();
      history.assertAllIsIn(node);
    }
  }

  @Test
  void h2FailsWritesClearlyWhileTheFileCannotGrowAndResumesWhenItCan() throws Exception {
    assumePrlimit();
    TestDatabase database = Backend.H2.create(folder);
    try (Child child = new Child(database)) {
      history.awaitProgress();
      child.limitFileSize(
          Long.toString(new File(database.url().replace("jdbc:h2:file:", "") + ".mv.db").length()));
      history.awaitFailure();
      child.limitFileSize("unlimited");
      history.awaitProgress();
    }
    assertThat(history.failures)
        .anyMatch(failure -> failure.matches(".*(File too large|Writing to .* failed).*"));
    assertThat(history.failures).allMatch(failure -> failure.contains("StoreUnavailableException"));
    try (TestNode node = TestNode.on(database)) {
      history.assertAllIsIn(node);
    }
  }

  @Test
  void postgresqlFailsWritesClearlyWhileItCannotWriteAndResumesWhenItCan() throws Exception {
    assumePrlimit();
    try (PostgresServer server = PostgresServer.launchOrSkip();
        TestNode node =
            TestNode.on(TestDatabase.at(server.url()), "holdfast.store.write-timeout = 300ms")) {
      try (Writers _ = new Writers(node, history)) {
        history.awaitProgress();
        server.limitFileSize(64 * 1024);
        history.awaitFailure();
        server.crash();
        server.start();
        history.awaitProgress();
      }
      assertThat(history.failures)
          .allMatch(failure -> failure.contains("StoreUnavailableException"));
      history.assertAllIsIn(node);
    }
  }

  /** A limit on file size fails the same system calls that a full disk does, and needs no root. */
  private static void assumePrlimit() {
    assumeTrue(Files.isExecutable(Path.of("/usr/bin/prlimit")), "prlimit is not installed");
  }

  private final class Child implements AutoCloseable {
    private final Process process;
    private final CompletableFuture<Void> reading;

    Child(TestDatabase database) throws IOException {
      ProcessBuilder builder =
          new ProcessBuilder(
                  ChildJvm.command(
                      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"), Writers.class))
              .redirectError(ProcessBuilder.Redirect.DISCARD);
      builder.environment().put(Writers.URL, database.url());
      process = builder.start();
      reading =
          CompletableFuture.runAsync(
              () -> process.inputReader(UTF_8).lines().forEach(history),
              task -> new Thread(task).start());
    }

    void limitFileSize(String limit) throws Exception {
      assertThat(
              new ProcessBuilder(
                      "prlimit", "--fsize=" + limit + ":", "--pid", Long.toString(process.pid()))
                  .start()
                  .waitFor())
          .isZero();
    }

    int kill() {
      // Through the handle, which leaves the pipe open for the last acknowledgements.
      process.toHandle().destroyForcibly();
      reading.join();
      return process.onExit().join().exitValue();
    }

    @Override
    public void close() {
      kill();
    }
  }
}
