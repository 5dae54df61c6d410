package dev.holdfast.benchmarks;

import dev.holdfast.benchmarks.breadth.BreadthSuite;
import dev.holdfast.benchmarks.console.ConsoleSuite;
import dev.holdfast.benchmarks.effects.AgentsSuite;
import dev.holdfast.benchmarks.effects.AloneSuite;
import dev.holdfast.benchmarks.effects.EffectsSuite;
import dev.holdfast.benchmarks.effects.EncryptionSuite;
import dev.holdfast.benchmarks.effects.SoakSuite;
import dev.holdfast.benchmarks.effects.SweepSuite;
import dev.holdfast.benchmarks.failover.FailoverSuite;
import dev.holdfast.benchmarks.journal.FootprintSuite;
import dev.holdfast.benchmarks.journal.IntegritySuite;
import dev.holdfast.benchmarks.journal.JournalSuite;
import dev.holdfast.benchmarks.latency.LatencySuite;
import dev.holdfast.benchmarks.sessions.SessionsSuite;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** {@code benchmarks/run}. */
public final class Main {
  private static final Logger LOG = LoggerFactory.getLogger(Main.class);
  private static final Map<String, Suite> SUITES = new TreeMap<>();

  private static final Pattern OPTION =
      Pattern.compile(
          "--json|--quick|--delay=(disk|network)|--(seconds|rounds)=[1-9]\\d{0,5}|--(plot|transcripts)=.+");

  static {
    SUITES.put("effects", new EffectsSuite());
    SUITES.put("agents", new AgentsSuite());
    SUITES.put("encryption", new EncryptionSuite());
    SUITES.put("alone", new AloneSuite());
    SUITES.put("breadth", new BreadthSuite());
    SUITES.put("sweep", new SweepSuite());
    SUITES.put("soak", new SoakSuite());
    SUITES.put("latency", new LatencySuite());
    SUITES.put("journal", new JournalSuite());
    SUITES.put("integrity", new IntegritySuite());
    SUITES.put("sessions", new SessionsSuite());
    SUITES.put("console", new ConsoleSuite());
    SUITES.put("footprint", new FootprintSuite());
    SUITES.put("failover", new FailoverSuite());
  }

  private Main() {}

  public static void main(String[] arguments) {
    // Exits outright, so that a failed suite's actor systems do not keep the process alive.
    System.exit(run(List.of(arguments), System.out));
  }

  static int run(List<String> arguments, PrintStream out) {
    List<String> options = arguments.stream().filter(word -> word.startsWith("-")).toList();
    List<String> words = arguments.stream().filter(word -> !word.startsWith("-")).toList();
    Suite suite = words.isEmpty() ? null : SUITES.get(words.get(0));
    if (suite == null || !options.stream().allMatch(OPTION.asMatchPredicate())) {
      System.err.println(
          "Usage: benchmarks/run targets|"
              + String.join("|", SUITES.keySet())
              + " [--json] [--quick] [--delay=disk|network] [--seconds=N] [--rounds=N] [--plot=FILE] [--transcripts=FOLDER] [NAME...]");
      return 2;
    }
    try (Run run = new Run(options, words.subList(1, words.size()), out)) {
      suite.measure(run);
      if (!run.unmeasured().isEmpty()) {
        System.err.println("Nothing was measured for " + run.unmeasured());
        return 2;
      }
      return 0;
    } catch (Exception e) {
      LOG.error("The suite failed", e);
      return 1;
    }
  }
}
