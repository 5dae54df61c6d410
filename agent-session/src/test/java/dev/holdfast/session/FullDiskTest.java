package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** H2's disk fills under running turns, and then gets room. */
class FullDiskTest {
  private static final int SESSIONS = 16;

  @TempDir Path folder;

  /** Prints a line for each turn that ends, and for each trouble. */
  public static void main(String[] arguments) throws IOException {
    try (TestNode node =
        new TestNode(TestDatabase.at(arguments[0]), "holdfast.store.write-timeout = 300ms")) {
      Set<String> keys = ConcurrentHashMap.newKeySet();
      Sessions<String, String> sessions =
          node.embedded
              .holdfast()
              .register(
                  "pay",
                  String.class,
                  String.class,
                  (turn, request) ->
                      turn.effect(
                          "pay",
                          request,
                          String.class,
                          (input, key) -> keys.add(key) ? "paid" : "twice"));
      for (int number = 0; number < SESSIONS; number++) {
        keepAsking(sessions.get("s" + number), 0);
      }
      System.in.readAllBytes();
    }
  }

  private static void keepAsking(Session<String, String> session, int number) {
    session
        .ask("r" + number, "")
        .whenCompleteAsync((reply, failure) -> {
          System.out.println(session.id() + " " + (failure == null ? reply : failure.toString()));
          keepAsking(session, failure == null ? number + 1 : number);
        });
  }

  private static void limit(Process process, String bytes) throws Exception {
    assertThat(
            new ProcessBuilder(
                    "prlimit", "--fsize=" + bytes + ":", "--pid", Long.toString(process.pid()))
                .start()
                .waitFor())
        .isZero();
  }

  @Test
  @Tag("long")
  void everySessionGoesOnAndNoneIsParked() throws Exception {
    assumeTrue(Files.isExecutable(Path.of("/usr/bin/prlimit")), "prlimit is not installed");
    Process node =
        new ProcessBuilder(
                ChildJvm.command(
                    List.of("-XX:TieredStopAtLevel=1"),
                    FullDiskTest.class,
                    StoreLocation.of(folder).url()))
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    Queue<String> lines = new ConcurrentLinkedQueue<>();
    new Thread(() -> node.inputReader(UTF_8).lines().forEach(lines::add)).start();
    try {
      for (int round = 0; round < 2; round++) {
        eventually(() ->
            lines.stream().filter(line -> line.endsWith(" paid")).distinct().count() == SESSIONS);
        limit(node, "8192");
        await().pollDelay(Duration.ofMillis(1500)).until(() -> true);
        assertThat(lines).noneMatch(line -> line.contains("Parked") || line.endsWith("twice"));
        lines.clear();
        limit(node, "unlimited");
      }
      eventually(() ->
          lines.stream().filter(line -> line.endsWith(" paid")).distinct().count() == SESSIONS);
      assertThat(lines).noneMatch(line -> line.contains("Parked") || line.endsWith("twice"));
    } finally {
      node.toHandle().destroyForcibly();
      node.waitFor();
    }
  }
}
