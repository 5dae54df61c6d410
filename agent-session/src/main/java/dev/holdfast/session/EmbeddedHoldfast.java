package dev.holdfast.session;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import java.nio.file.Path;
import java.util.Map;
import org.apache.pekko.actor.BootstrapSetup;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.setup.ActorSystemSetup;
import org.apache.pekko.actor.setup.Setup;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;

/** Holdfast with an actor system of its own, for programs that have none. */
public final class EmbeddedHoldfast implements AutoCloseable {
  private final ActorSystem<Void> system;
  private final Holdfast holdfast;

  private EmbeddedHoldfast(ActorSystem<Void> system) {
    this.system = system;
    try {
      this.holdfast = Holdfast.get(system);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** One node on the H2 store in {@code folder}, which is created if need be. */
  public static EmbeddedHoldfast start(Path folder) {
    return start(
        ConfigFactory.parseMap(Map.of("holdfast.store.url", folder.toAbsolutePath().toString())));
  }

  /**
   * One node that nothing else can join, unless {@code config} includes {@code holdfast-cluster}.
   */
  public static EmbeddedHoldfast start(Config config, Setup... setups) {
    Config singleNode = ConfigFactory.parseResources("holdfast-single-node.conf");
    Config chosen = withoutDefaults(config, singleNode);
    boolean clustered =
        chosen.hasPath("holdfast.single-node") && !chosen.getBoolean("holdfast.single-node");
    Config whole = ConfigFactory.load(clustered ? config : chosen.withFallback(singleNode));
    ActorSystemSetup setup =
        ActorSystemSetup.create(setups).withSetup(BootstrapSetup.create(whole));
    return new EmbeddedHoldfast(ActorSystem.create(Behaviors.<Void>empty(), "holdfast", setup));
  }

  /** A loaded configuration has the libraries' defaults in it, which would hide {@code ours}. */
  private static Config withoutDefaults(Config config, Config ours) {
    Config resolved =
        config.resolve(
            com.typesafe.config.ConfigResolveOptions.defaults().setAllowUnresolved(true));
    Config chosen = config;
    for (Map.Entry<String, com.typesafe.config.ConfigValue> setting : ours.entrySet()) {
      String path = setting.getKey();
      if (resolved.hasPath(path)
          && "reference.conf".equals(resolved.getValue(path).origin().resource())) {
        chosen = chosen.withoutPath(path);
      }
    }
    return chosen;
  }

  public Holdfast holdfast() {
    return holdfast;
  }

  public ActorSystem<Void> system() {
    return system;
  }

  /** Lets effects in flight finish, then closes the store. */
  @Override
  public void close() {
    CoordinatedShutdown.get(system).runAll(CoordinatedShutdown.unknownReason());
    system.getWhenTerminated().toCompletableFuture().join();
  }
}
