package dev.holdfast.session;

import com.fasterxml.jackson.databind.Module;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.pekko.actor.setup.Setup;
import org.jspecify.annotations.Nullable;

/**
 * Gives the sessions what a configuration file cannot hold. Pass it when creating the actor system.
 */
public final class HoldfastSetup extends Setup {
  private final Clock clock;
  private final List<Module> modules;

  private final List<ContextCarrier> carriers;
  private final @Nullable Tracing tracing;

  private HoldfastSetup(
      Clock clock, List<Module> modules, List<ContextCarrier> carriers, @Nullable Tracing tracing) {
    this.clock = clock;
    this.modules = modules;
    this.carriers = carriers;
    this.tracing = tracing;
  }

  public static HoldfastSetup defaults() {
    return new HoldfastSetup(Clock.systemUTC(), List.of(), List.of(), null);
  }

  /** The clock of timers, recorded time and retention. */
  public HoldfastSetup withClock(Clock newClock) {
    return new HoldfastSetup(newClock, modules, carriers, tracing);
  }

  /** Teaches the JSON mapping more types. */
  public HoldfastSetup withJacksonModule(Module module) {
    return new HoldfastSetup(
        clock, Stream.concat(modules.stream(), Stream.of(module)).toList(), carriers, tracing);
  }

  /** Has more values travel with each request. */
  public HoldfastSetup withContext(ContextCarrier carrier) {
    return new HoldfastSetup(
        clock, modules, Stream.concat(carriers.stream(), Stream.of(carrier)).toList(), tracing);
  }

  public HoldfastSetup withTracing(Tracing newTracing) {
    return new HoldfastSetup(clock, modules, carriers, newTracing);
  }

  public List<ContextCarrier> contextCarriers() {
    return carriers;
  }

  public Optional<Tracing> tracing() {
    return Optional.ofNullable(tracing);
  }

  public Clock clock() {
    return clock;
  }

  public List<Module> jacksonModules() {
    return modules;
  }
}
