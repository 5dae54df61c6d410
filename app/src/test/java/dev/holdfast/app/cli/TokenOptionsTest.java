package dev.holdfast.app.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class TokenOptionsTest {
  private static final int NODES = 3;
  private static final int ROUNDS = 50;

  @Test
  void nodesThatStartTogetherShareOneNewToken(@TempDir Path folder) throws Exception {
    assumeTrue(System.getenv("HOLDFAST_TOKEN") == null);
    ExecutorService nodes = Executors.newFixedThreadPool(NODES);
    try {
      for (int round = 0; round < ROUNDS; round++) {
        Path file = folder.resolve("token-" + round);
        TokenOptions options =
            CommandLine.populateCommand(new TokenOptions(), "--token-file", file.toString());
        CyclicBarrier together = new CyclicBarrier(NODES);
        Callable<String> start =
            () -> {
              together.await();
              return options.readOrCreate();
            };
        for (Future<String> token : nodes.invokeAll(Collections.nCopies(NODES, start))) {
          assertThat(token.get()).isEqualTo(Files.readString(file).strip());
        }
      }
    } finally {
      nodes.shutdownNow();
    }
    assertThat(folder.toFile().list()).as("no draft is left").hasSize(ROUNDS);
  }
}
