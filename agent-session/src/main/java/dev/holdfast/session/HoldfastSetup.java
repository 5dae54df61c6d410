package dev.holdfast.session;

import com.fasterxml.jackson.databind.Module;
import java.time.Clock;
import java.util.List;
import java.util.stream.Stream;
import org.apache.pekko.actor.setup.Setup;

/**
 * Gives the sessions what a configuration file cannot hold. Pass it when creating the actor system.
 */
public final class HoldfastSetup extends Setup {
  private final Clock clock;
  private final List<Module> modules;

  private HoldfastSetup(Clock clock, List<Module> modules) {
    this.clock = clock;
    this.modules = modules;
  }

  public static HoldfastSetup defaults() {
    return new HoldfastSetup(Clock.systemUTC(), List.of());
  }

  /** The clock of timers, recorded time and retention. */
  public HoldfastSetup withClock(Clock newClock) {
    return new HoldfastSetup(newClock, modules);
  }

  /** Teaches the JSON mapping more types. */
  public HoldfastSetup withJacksonModule(Module module) {
    return new HoldfastSetup(clock, Stream.concat(modules.stream(), Stream.of(module)).toList());
  }

  public Clock clock() {
    return clock;
  }

  public List<Module> jacksonModules() {
    return modules;
  }
}
