package dev.holdfast.faults.kit;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.typesafe.config.Config;
import dev.holdfast.session.HoldfastSetup;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a script once with no fault, then once for each boundary with the node killed there, and
 * compares.
 */
final class CrashEverywhere {
  private static final int MAX_SHOWN_CHARS = 400;
  private static final int MAX_SHOWN_LINES = 10;

  private final HoldfastKit.Script script;
  private final Config config;
  private final HoldfastSetup setup;
  private final Instant start;
  private CompletableFuture<?> closing = completedFuture(true);

  CrashEverywhere(HoldfastKit.Script script, Config config, HoldfastSetup setup, Instant start) {
    this.script = script;
    this.config = config;
    this.setup = setup;
    this.start = start;
  }

  /** The boundaries at which it crashed. */
  List<String> run() throws Exception {
    try {
      Map<String, List<String>> expected = play(new Fuse(Place.TOOL, 0));
      List<String> survived = new ArrayList<>();
      for (Place place : Place.values()) {
        for (int length = 1; ; length++) {
          Fuse fuse = new Fuse(place, length);
          check(fuse, expected);
          if (fuse.blownAt == null) {
            break;
          }
          survived.add(fuse.blownAt);
        }
      }
      if (survived.isEmpty()) {
        throw new AssertionError(
            "The script committed nothing, so there was nowhere to crash. Send its session a request.");
      }
      return survived;
    } finally {
      TestWaits.result(closing);
    }
  }

  private void check(Fuse fuse, Map<String, List<String>> expected) {
    Map<String, List<String>> actual;
    try {
      actual = play(fuse);
    } catch (Exception | AssertionError e) {
      throw new AssertionError(report(fuse, List.of("  the script failed: " + e)), e);
    }
    List<String> differences = new ArrayList<>();
    Stream.concat(expected.keySet().stream(), actual.keySet().stream())
        .distinct()
        .forEach(heading -> {
          List<String> one = expected.getOrDefault(heading, List.of());
          List<String> other = actual.getOrDefault(heading, List.of());
          if (!one.equals(other)) {
            int same = Arrays.mismatch(one.toArray(), other.toArray());
            int from = Math.max(0, same - 1);
            differences.add(
                "  "
                    + heading
                    + "\n    first run: "
                    + shown(one, from)
                    + "\n    this run:  "
                    + shown(other, from));
          }
        });
    if (!differences.isEmpty()) {
      throw new AssertionError(report(fuse, differences));
    }
  }

  private Map<String, List<String>> play(Fuse fuse) throws Exception {
    Scenario scenario = new Scenario(config, setup, start, () -> new CrashSwitch(fuse));
    try {
      script.play(scenario);
      scenario.settle();
      return scenario.outcome();
    } finally {
      // One run winds down while the next plays.
      TestWaits.result(closing);
      closing = scenario.close();
    }
  }

  private static String report(Fuse fuse, List<String> differences) {
    return (fuse.blownAt == null ? "Even with no crash" : "With a crash " + fuse.blownAt)
        + ", the run differs from the first, crash-free one.\n"
        + String.join("\n", differences)
        + "\nTurn code runs again after a crash or a wait. Call tools only inside turn.effect, and take the time, random numbers and ids only from the turn.";
  }

  private static String shown(List<String> lines, int from) {
    return lines.stream()
        .skip(from)
        .limit(MAX_SHOWN_LINES)
        .map(line ->
            line.length() > MAX_SHOWN_CHARS ? line.substring(0, MAX_SHOWN_CHARS) + "..." : line)
        .collect(
            Collectors.joining(
                ", ",
                from > 0 ? "[..., " : "[",
                lines.size() > from + MAX_SHOWN_LINES ? ", ...]" : "]"));
  }

  /** The kinds of boundary. */
  private enum Place {
    TOOL,
    BEFORE_COMMIT,
    AFTER_COMMIT;

    static Place of(String boundary) {
      return switch (boundary) {
        case CrashSwitch.BEFORE_COMMIT -> BEFORE_COMMIT;
        case CrashSwitch.AFTER_COMMIT -> AFTER_COMMIT;
        default -> TOOL;
      };
    }
  }

  /** Blows at boundary number {@code length} of one kind; at 0, never. */
  private static final class Fuse implements Predicate<String> {
    private final Place place;
    private final int length;
    private int passed;
    volatile @Nullable String blownAt;

    Fuse(Place place, int length) {
      this.place = place;
      this.length = length;
    }

    @Override
    public synchronized boolean test(String boundary) {
      if (Place.of(boundary) != place || ++passed != length) {
        return false;
      }
      blownAt = place == Place.TOOL ? boundary : boundary + " " + length;
      return true;
    }
  }
}
