package dev.holdfast.faults.kit;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.session.HoldfastSetup;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.apache.pekko.actor.testkit.typed.javadsl.ActorTestKit;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The JUnit 5 extension. Keep it in a field under {@link RegisterExtension}; each test gets an
 * empty store.
 */
public final class HoldfastKit implements AfterEachCallback {
  /**
   * Sets up tools and agents, and drives them. It is run many times, so it must build all that it
   * changes.
   */
  @FunctionalInterface
  public interface Script {
    void play(Scenario scenario) throws Exception;
  }

  private final Config config;
  private final HoldfastSetup setup;
  private @Nullable Scenario scenario;
  private @Nullable ActorTestKit actors;

  public HoldfastKit() {
    this(ConfigFactory.empty(), HoldfastSetup.defaults());
  }

  /** The kit supplies the store and the clock, whatever these say. */
  public HoldfastKit(Config config, HoldfastSetup setup) {
    this.config = config;
    this.setup = setup;
  }

  /** This test's world, started on first use. Its node crashes only when told to. */
  public Scenario scenario() {
    if (scenario == null) {
      scenario = new Scenario(config, setup, start(), () -> new CrashSwitch(null));
    }
    return scenario;
  }

  /** Pekko's test kit on the scenario's living node, for probes and for actors of your own. */
  public ActorTestKit actors() {
    var system = scenario().node().embedded.system();
    if (actors == null || !actors.system().equals(system)) {
      actors = ActorTestKit.create(system);
    }
    return actors;
  }

  /**
   * Plays {@code script} with no fault, and then again for each boundary: before and after every
   * commit, and before and after every tool. There the node dies, and a new one takes over the
   * store. An effect that this leaves in doubt follows its policy; if it parks, the kit resolves it
   * truthfully.
   *
   * @return the boundaries, all survived
   * @throws AssertionError at the first run whose status, replies, state or effects differ from the
   *     crash-free run's
   */
  public List<String> crashEverywhere(Script script) throws Exception {
    return new CrashEverywhere(script, config, setup, start()).run();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    Scenario used = scenario;
    scenario = null;
    actors = null;
    if (used != null) {
      TestWaits.result(used.close());
    }
  }

  /** Near the real time, because retention compares the clock with the store's own timestamps. */
  private static Instant start() {
    return Instant.now().truncatedTo(ChronoUnit.SECONDS);
  }
}
