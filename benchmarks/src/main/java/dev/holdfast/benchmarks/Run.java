package dev.holdfast.benchmarks;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.PostgresServer;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** One run of a suite: what was asked for, a scratch folder, and where results go. */
public final class Run implements AutoCloseable {
  /** On two busy cores the JIT compiler takes about this long, and then these rounds, to finish. */
  private static final Duration WARM_UP = Duration.ofSeconds(20);

  private static final int WARM_UPS = 2;

  private static final int ROUNDS = 7;

  private final ObjectMapper mapper = new ObjectMapper();
  private final List<String> options;
  private final boolean json;
  private final boolean quick;
  private final List<String> names;
  private final Set<String> measured = new HashSet<>();
  private final PrintStream out;
  private final Path folder = Files.createTempDirectory("holdfast-benchmarks");

  private final Optional<PostgresServer> delayed;

  Run(List<String> options, List<String> names, PrintStream out)
      throws IOException, InterruptedException {
    this.options = options;
    json = options.contains("--json");
    quick = options.contains("--quick");
    this.names = names;
    this.out = out;
    Optional<String> delay = option("delay");
    delayed =
        delay.isEmpty()
            ? Optional.empty()
            : Optional.of(DelayedServer.start(delay.get().equals("disk"), folder));
  }

  /** Removed when the run ends. */
  public Path folder() {
    return folder;
  }

  /** A new, empty PostgreSQL database. */
  public TestDatabase postgres() {
    if (delayed.isPresent()) {
      return TestDatabase.onServer(
          delayed.get().url(), "holdfast_" + UUID.randomUUID().toString().replace("-", ""));
    }
    if (!Backend.available().contains(Backend.POSTGRESQL)) {
      throw new IllegalStateException(
          "This suite needs PostgreSQL. Install it, or set HOLDFAST_TEST_POSTGRES_URL");
    }
    return Backend.POSTGRESQL.create(folder);
  }

  /** Whether PostgreSQL has a slow disk, or is at a distance. */
  public boolean isDelayed() {
    return delayed.isPresent();
  }

  /** The value of {@code --name=value}. */
  public Optional<String> option(String name) {
    String start = "--" + name + "=";
    return options.stream()
        .filter(option -> option.startsWith(start))
        .map(option -> option.substring(start.length()))
        .findFirst();
  }

  /** How long a suite that runs for a time should take. */
  public int seconds(int usual) {
    return option("seconds").map(Integer::parseInt).orElse(size(usual));
  }

  /** How many rounds count, after the warm-up. */
  public int rounds() {
    return option("rounds").map(Integer::parseInt).orElse(quick ? 1 : ROUNDS);
  }

  /** Whether the user named this measurement, or named none. */
  public boolean wants(String name) {
    return names.isEmpty() || names.contains(name);
  }

  /** A quick run shows that a suite works. Its figures mean little. */
  public boolean isQuick() {
    return quick;
  }

  /** {@code full}, or a twentieth of it in a quick run. */
  public int size(int full) {
    return quick ? Math.max(1, full / 20) : full;
  }

  /** Measures and reports two contenders, each of which does one round and answers its rate. */
  public void compare(String name, String unit, Callable<Double> ours, Callable<Double> baseline)
      throws Exception {
    if (wants(name)) {
      long warm = System.nanoTime() + (quick ? 0 : WARM_UP.toNanos());
      while (System.nanoTime() - warm < 0) {
        ours.call();
        baseline.call();
      }
      report(name, unit, Comparison.alternate(quick ? 0 : WARM_UPS, rounds(), ours, baseline));
    }
  }

  public void report(String name, String unit, Comparison result) {
    Spread ratio = result.ratio();
    print(
        name,
        line ->
            line.put("ratio", ratio.median())
                .put("min", ratio.min())
                .put("max", ratio.max())
                .put("ours", result.ours().median())
                .put("baseline", result.baseline().median())
                .put("unit", unit)
                .put("rounds", result.rounds()),
        String.format(
            Locale.ROOT,
            "%6.2fx (%.2f to %.2f)   ours %,.0f, baseline %,.0f %s",
            ratio.median(),
            ratio.min(),
            ratio.max(),
            result.ours().median(),
            result.baseline().median(),
            unit));
  }

  /** Reports a figure that has no contender. */
  public void report(String name, String unit, Spread value) {
    print(
        name,
        line ->
            line.put("value", value.median())
                .put("min", value.min())
                .put("max", value.max())
                .put("unit", unit),
        String.format(Locale.ROOT, "%,.2f %s", value.median(), unit)
            + (value.min() == value.max()
                ? ""
                : String.format(Locale.ROOT, " (%,.2f to %,.2f)", value.min(), value.max())));
  }

  List<String> unmeasured() {
    return names.stream().filter(name -> !measured.contains(name)).toList();
  }

  private void print(String name, UnaryOperator<ObjectNode> fields, String text) {
    measured.add(name);
    out.println(
        json
            ? fields.apply(mapper.createObjectNode().put("name", name)).toString()
            : "%-24s %s".formatted(name, text));
  }

  @Override
  public void close() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
