package dev.holdfast.benchmarks.breadth;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.benchmarks.Run;
import dev.holdfast.benchmarks.Spread;
import dev.holdfast.benchmarks.Suite;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.Sessions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Names are {@code generated} and {@code transcripts}, with {@code h2-} in front for H2. Each
 * reports every feature's growth, and last the worst.
 */
public final class BreadthSuite implements Suite {
  private static final int CONVERSATIONS = 20;

  @Override
  public void measure(Run run) throws Exception {
    int count = Math.max(3, run.size(CONVERSATIONS));
    Map<String, Input> inputs = new LinkedHashMap<>(Map.of("generated", Input.generated(count)));
    Optional<String> folder = run.option("transcripts");
    if (folder.isPresent()) {
      inputs.put("transcripts", Input.sampled(Path.of(folder.get()), count));
    }
    boolean warm = run.isQuick();
    for (Backend backend : Backend.available()) {
      for (Map.Entry<String, Input> input : inputs.entrySet()) {
        String name = (backend == Backend.H2 ? "h2-" : "") + input.getKey();
        if (run.wants(name)) {
          if (!warm) {
            // Cold code would slow the small pass, and so hide growth.
            pass(run, backend, input.getValue().times(3));
            warm = true;
          }
          report(
              run,
              name,
              pass(run, backend, input.getValue()),
              pass(run, backend, input.getValue().times(10)));
        }
      }
    }
  }

  private static Map<String, Double> pass(Run run, Backend backend, Input input) throws Exception {
    Pass pass = new Pass(backend, Files.createTempDirectory(run.folder(), "pass"), input);
    TestDatabase database = pass.newDatabase();
    Commands.measure(pass, database);
    Map<String, SessionId> waiting;
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(database.config())) {
      Sessions<JsonNode, Integer> chats = node.holdfast().register(Turns.CHAT);
      Web web = new Web(node, chats);
      Admins.measure(pass, node, web.admin());
      Turns.measure(pass, node.holdfast(), chats.get("java"));
      new Systems(pass, node).measure();
      web.measure(pass);
      waiting = Admins.leaveWaiting(node);
    }
    Commands.act(pass, database, waiting);
    Plugin.measure(pass);
    // The kit brings a store of its own, in H2.
    if (backend == Backend.H2) {
      Kit.measure(pass);
    }
    return pass.millis();
  }

  private static void report(
      Run run, String name, Map<String, Double> usual, Map<String, Double> large) {
    Function<String, Double> growth =
        feature -> requireNonNull(large.get(feature)) / requireNonNull(usual.get(feature));
    usual.forEach((feature, millis) ->
        run.report(
            name + " " + feature,
            String.format(
                Locale.ROOT, "times as long: %,.1f ms, then %,.1f ms", millis, large.get(feature)),
            Spread.of(growth.apply(feature))));
    String worst = Collections.max(usual.keySet(), Comparator.comparing(growth));
    run.report(name, "times as long at worst, for " + worst, Spread.of(growth.apply(worst)));
  }
}
