package dev.holdfast.session.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs the session's and the lane's own code, on virtual time and a database in memory. */
class SimulationTest {
  private static final int SEEDS = Integer.getInteger("holdfast.simulation.seeds", 250);
  private static final long FIRST = Long.getLong("holdfast.simulation.first", 1);

  private final PrintStream log = System.err;

  /** Each failed turn and halt logs a warning. */
  @BeforeEach
  void silenceTheLog() {
    System.setErr(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8));
  }

  @AfterEach
  void restoreTheLog() {
    System.setErr(log);
  }

  @Test
  void everySeedKeepsThePromises() {
    Set<String> seen = new HashSet<>();
    for (long seed = FIRST; seed < FIRST + SEEDS; seed++) {
      World world = new World(seed, PlantedFault.NONE);
      List<String> broken = world.run();
      if (!broken.isEmpty()) {
        throw new AssertionError(
            "Seed " + seed + ": " + broken + "\n" + String.join("\n", world.trace));
      }
      seen.addAll(world.seen);
    }
    if (SEEDS >= 1_000) {
      assertThat(seen)
          .contains(
              "crash",
              "freeze",
              "outage",
              "hand-off",
              "answer lost",
              "late commit",
              "fenced",
              "take-over",
              "actor failed",
              "Cancelled",
              "signal taken",
              "timeout of a wait",
              "timeout",
              "Retrying",
              "Resent",
              "Parked",
              "Resolved",
              "Replied",
              "Queued",
              "Delivered",
              "CHILD",
              "START",
              "SEND",
              "REPLY",
              "RETURN",
              "undone",
              "held",
              "circle in the queue",
              "cancelled in the queue",
              "TURN_FAILED");
    }
  }

  @Test
  void aSeedReplaysExactly() {
    for (long seed = 1; seed <= 100; seed++) {
      World one = new World(seed, PlantedFault.NONE);
      World other = new World(seed, PlantedFault.NONE);
      assertThat(one.run()).isEqualTo(other.run());
      assertThat(one.trace).isNotEmpty().isEqualTo(other.trace);
    }
  }

  @ParameterizedTest
  @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
  @Tag("long")
  void aPlantedFaultIsFound(PlantedFault fault) {
    assertThat(
            LongStream.rangeClosed(1, 1_000)
                .boxed()
                .flatMap(seed -> new World(seed, fault).run().stream())
                .anyMatch(complaint -> complaint.contains(fault.complaint)))
        .isTrue();
  }
}
