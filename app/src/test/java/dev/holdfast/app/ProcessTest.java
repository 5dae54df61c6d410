package dev.holdfast.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What shows only when the command line has a JVM of its own. */
class ProcessTest {
  @TempDir Path folder;

  private String errorsOf(ProcessBuilder command) throws Exception {
    Path errors = folder.resolve("errors");
    int status =
        command
            .redirectOutput(folder.resolve("output").toFile())
            .redirectError(errors.toFile())
            .start()
            .waitFor();
    assertThat(status).as(Files.readString(errors)).isZero();
    return Files.readString(errors);
  }

  @Test
  void aRunWarnsOfNothing() throws Exception {
    Files.writeString(
        Files.createDirectory(folder.resolve("in")).resolve("a.jsonl"), Cli.conversation("a", 1));
    assertThat(
            errorsOf(Cli.process("run", folder.resolve("in"), "--store", folder.resolve("store"))))
        .isEmpty();
  }

  @Test
  @Tag("long")
  void aSessionOf100MegabytesIsReplayedInAHeapOf512() throws Exception {
    Path store = folder.resolve("store");
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(store)) {
      Session<Integer, Integer> session =
          node.holdfast()
              .register(
                  "notes",
                  Integer.class,
                  Integer.class,
                  (turn, number) -> {
                    // One character beyond Latin-1 doubles the room that Java takes for a string.
                    IntStream.range(0, 50)
                        .forEach(part ->
                            turn.state()
                                .append(
                                    "notes",
                                    "€" + "%05d".formatted(number * 50 + part).repeat(20_000)));
                    return number;
                  })
              .get("large");
      IntStream.range(0, 21).forEach(turn -> Futures.join(session.ask("r" + turn, turn)));
    }
    ProcessBuilder replay = Cli.process("replay", "notes/large", "--store", store);
    List<String> command = new ArrayList<>(replay.command());
    command.add(1, "-Xmx512m");
    assertThat(errorsOf(replay.command(command))).isEmpty();
    assertThat(Files.size(folder.resolve("output"))).isGreaterThan(100_000_000);
    try (Stream<String> lines = Files.lines(folder.resolve("output"))) {
      assertThat(lines.limit(2).toList().getLast()).contains("identical");
    }
  }
}
