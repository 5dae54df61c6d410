package dev.holdfast.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows docs/tutorial.md, with the code that the page shows. */
class TutorialTest {
  @TempDir Path folder;

  private Process start(int seconds) throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-Dseconds=" + seconds,
            "-cp",
            System.getProperty("java.class.path"),
            "Refunds.java")
        .directory(folder.toFile())
        .redirectErrorStream(true)
        .redirectOutput(folder.resolve("log").toFile())
        .start();
  }

  @Test
  void theReadersAgentSurvivesAKillAndPaysOnce() throws Exception {
    String page = Files.readString(Path.of("..", "docs", "tutorial.md"));
    Files.writeString(
        folder.resolve("Refunds.java"), page.replaceFirst("(?s).*?```java\n(.*?)```.*", "$1"));
    Path log = folder.resolve("log");
    Process first = start(600);
    try {
      await().atMost(Duration.ofMinutes(1)).until(() -> Files.readString(log).contains("kill -9"));
      // A person takes longer than the moment in which the payment's result is stored.
      await().pollDelay(Duration.ofSeconds(2)).until(first::isAlive);
    } finally {
      assertThat(first.destroyForcibly().waitFor()).isEqualTo(137);
    }
    assertThat(Cli.run("show", "refunds/ann", "--store", folder.resolve("holdfast-data")).out())
        .contains("running", "pay finished");

    assertThat(start(0).waitFor()).isZero();
    assertThat(Files.readString(log))
        .contains("Packing", "Refunded 1999 cents")
        .doesNotContain("Looking up");
    assertThat(Files.readAllLines(folder.resolve("payments.txt"))).hasSize(1);
  }
}
