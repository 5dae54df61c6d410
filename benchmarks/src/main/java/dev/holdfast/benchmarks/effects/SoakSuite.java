package dev.holdfast.benchmarks.effects;

import dev.holdfast.benchmarks.Check;
import dev.holdfast.benchmarks.Heap;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.benchmarks.Suite;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.Archive;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/**
 * Full load, then a burst at ten times that rate. It fails if the heap grows, if excess work ends
 * in anything but a refusal, if the store differs from what was acknowledged, or if an audit finds
 * damage.
 */
public final class SoakSuite implements Suite {
  private static final int CLIENTS = 256;
  private static final int MIN_ROUNDS = 12;
  private static final int ROUND_SECONDS = 10;
  private static final double ALLOWED_GROWTH = 1.25;
  private static final Duration SETTLING = Duration.ofMinutes(2);
  private static final long MIN_FREE_BYTES = 5_000_000_000L;

  /** So that the number of live sessions levels off early, and any later growth is a leak. */
  private static final String SETTINGS = "holdfast.sessions.idle-timeout = 1s";

  @Override
  public void measure(Run run) throws Exception {
    int seconds = run.seconds(600);
    int count = Math.max(MIN_ROUNDS, seconds / ROUND_SECONDS);
    Duration length = Duration.ofSeconds(seconds).dividedBy(count);
    TestDatabase database = run.postgres();
    Map<String, int[]> acknowledged = new LinkedHashMap<>();
    double[] rates = new double[count];
    double[] heap = new double[count];
    Spread early;
    Spread late;
    double afterBurst;
    try (HoldfastRunner runner = new HoldfastRunner(database, SETTINGS);
        Load load = new Load(runner, CLIENTS)) {
      for (int i = 0; i < count; i++) {
        Check.that(
            Files.getFileStore(run.folder()).getUsableSpace() > MIN_FREE_BYTES,
            "The disk is nearly full");
        rates[i] = play(load, length, acknowledged);
        heap[i] = Heap.liveBytes() / 1e6;
        System.err.printf(
            Locale.ROOT, "%d of %d: %,.0f effects/s, %.1f MB%n", i + 1, count, rates[i], heap[i]);
      }
      early = Spread.of(Arrays.copyOfRange(heap, count / 4, count / 2));
      late = Spread.of(Arrays.copyOfRange(heap, count * 3 / 4, count));
      Spread rate = Spread.of(Arrays.copyOfRange(rates, count / 4, count));
      run.report("load", "effects/s", rate);
      run.report("heap-early", "MB live in the second quarter", early);
      run.report("heap-late", "MB live in the last quarter", late);
      acknowledged.put(
          Burst.PREFIX, new Burst(runner, 10 * CLIENTS).offer(run, rate.median() / Runner.CALLS));
      // The load goes on, while the burst's sessions and threads time out.
      long deadline = System.nanoTime() + SETTLING.toNanos();
      do {
        play(load, length, acknowledged);
        afterBurst = Heap.liveBytes() / 1e6;
      } while (afterBurst > ALLOWED_GROWTH * early.max() && System.nanoTime() - deadline < 0);
      run.report(
          "heap-settled",
          "s after the burst",
          Spread.of(SETTLING.toSeconds() + (System.nanoTime() - deadline) / 1e9));
      run.report("heap-after", "MB live after the burst", Spread.of(afterBurst));
      long turns = acknowledged.values().stream().flatMapToInt(Arrays::stream).asLongStream().sum();
      Check.equal("Calls of the tool", runner.calls(), turns * Runner.CALLS);
      run.report("acknowledged", "effects, each run once", Spread.of((double) runner.calls()));
      run.report("stored", "GB", Spread.of(runner.storedBytes() / 1e9));
    }
    audit(run, database, acknowledged);
    Check.that(
        Math.max(late.median(), afterBurst) <= ALLOWED_GROWTH * early.max(), "The heap grew");
  }

  /** One round on new sessions. Answers its rate. */
  private static double play(Load load, Duration length, Map<String, int[]> acknowledged)
      throws Exception {
    String prefix = "round-" + acknowledged.size() + "-";
    Load.Round round = load.round(prefix, length);
    acknowledged.put(prefix, round.turns().stream().mapToInt(Integer::intValue).toArray());
    return round.perSecond();
  }

  /** With the node stopped, so that only the database can answer. */
  private static void audit(Run run, TestDatabase database, Map<String, int[]> acknowledged) {
    try (Store store = Store.open(database.settings(), Access.READ)) {
      Archive archive = new Archive(store);
      acknowledged.forEach((prefix, turns) -> {
        for (int client = 0; client < turns.length; client++) {
          SessionId id = new SessionId(HoldfastRunner.AGENT, prefix + client);
          long stored =
              archive.find(id).isEmpty() ? 0 : archive.stateAt(id, Long.MAX_VALUE).turns();
          Check.equal("Stored turns of " + id, stored, turns[client]);
        }
      });
      VerifyReport report = store.verify(records -> {});
      run.report("verified", "events", Spread.of((double) report.events()));
      run.report("damage", "findings", Spread.of(report.damage().size()));
      Check.that(report.isClean(), "The audit found damage");
    }
  }
}
