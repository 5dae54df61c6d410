package dev.holdfast.benchmarks.sessions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.HoldfastSetup;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.Sessions;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;

/**
 * One process puts sessions to sleep and is killed. Another, two days later by its clock, must wake
 * them all unasked. With {@code parents}, each waits for a child that sleeps.
 */
public final class Timers {
  /** A variable, since the URL may hold a password. */
  private static final String URL = "HOLDFAST_BENCHMARK_STORE";

  private static final int IN_FLIGHT = 512;
  private static final Duration TIME_LIMIT = Duration.ofMinutes(15);

  private Timers() {}

  static void measure(Run run, String name, TestDatabase database, boolean parents)
      throws IOException, InterruptedException {
    int count = run.size(100_000);
    double[] asleep = inSmallHeap(database, "sleep", count, parents);
    run.report(
        name + "-asleep", "s until %,d sessions wait".formatted(count), Spread.of(asleep[0]));
    run.report(name + "-heap", "MB live while they wait, of 512", Spread.of(asleep[1]));
    run.report(
        name,
        "s from a restart until all have woken and ended",
        Spread.of(inSmallHeap(database, "wake", count, parents)[0]));
  }

  private static double[] inSmallHeap(
      TestDatabase database, String phase, int count, boolean parents)
      throws IOException, InterruptedException {
    ProcessBuilder child =
        new ProcessBuilder(
                ChildJvm.command(
                    List.of("-Xmx512m", "-XX:+ExitOnOutOfMemoryError"),
                    Timers.class,
                    phase,
                    Integer.toString(count),
                    Boolean.toString(parents)))
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    child.environment().put(URL, database.url());
    Process process = child.start();
    try {
      String line = process.inputReader(UTF_8).readLine();
      if (line == null || !line.matches("[\\d.E -]+")) {
        throw new IllegalStateException(
            "The sessions failed to " + phase + " in a 512 MB heap: " + line);
      }
      return Pattern.compile(" ").splitAsStream(line).mapToDouble(Double::parseDouble).toArray();
    } finally {
      process.destroyForcibly().waitFor();
    }
  }

  /** Prints one line, then waits to be killed. */
  public static void main(String[] arguments) throws IOException {
    try {
      System.out.println(
          play(
              arguments[0].equals("wake"),
              Integer.parseInt(arguments[1]),
              Boolean.parseBoolean(arguments[2])));
    } catch (RuntimeException e) {
      System.out.println(e);
    }
    System.in.readAllBytes();
    System.exit(1);
  }

  private static String play(boolean wake, int count, boolean parents) {
    long start = System.nanoTime();
    Holdfast holdfast =
        EmbeddedHoldfast.start(
                TestDatabase.at(requireNonNull(System.getenv(URL))).config(),
                HoldfastSetup.defaults()
                    .withClock(Clock.offset(Clock.systemUTC(), Duration.ofDays(wake ? 2 : 0))))
            .holdfast();
    Set<String> woken = ConcurrentHashMap.newKeySet();
    Sessions<String, String> sessions =
        holdfast.register(
            "reminders",
            String.class,
            String.class,
            (turn, request) -> {
              turn.sleep(Duration.ofDays(1));
              woken.add(turn.sessionId().name());
              return request;
            });
    Sessions<String, String> asking =
        holdfast.register(
            "parents",
            String.class,
            String.class,
            (turn, request) -> turn.ask(sessions.get(turn.sessionId().name()), request));
    if (!wake) {
      submit(parents ? asking : sessions, count);
    }
    until(() -> woken.size() == (wake ? count : 0));
    until(() ->
        count(holdfast, wake ? SessionStatus.IDLE : SessionStatus.WAITING)
            == (parents ? 2 * count : count));
    double seconds = (System.nanoTime() - start) / 1e9;
    ManagementFactory.getMemoryMXBean().gc();
    return seconds + " " + ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6;
  }

  private static void submit(Sessions<String, String> sessions, int count) {
    Deque<CompletableFuture<Void>> inFlight = new ArrayDeque<>();
    for (int number = 0; number < count; number++) {
      if (inFlight.size() == IN_FLIGHT) {
        inFlight.remove().join();
      }
      inFlight.add(sessions.get("s" + number).submit("1", "call back").toCompletableFuture());
    }
    inFlight.forEach(CompletableFuture::join);
  }

  private static int count(Holdfast holdfast, SessionStatus status) {
    return holdfast
        .operations()
        .read(archive -> {
          AtomicInteger found = new AtomicInteger();
          archive.forEach(status, "", session -> found.incrementAndGet());
          return found.get();
        })
        .toCompletableFuture()
        .join();
  }

  private static void until(BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start > TIME_LIMIT.toNanos()) {
        throw new IllegalStateException("Not all sessions got there in " + TIME_LIMIT);
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
    }
  }
}
