package dev.holdfast.app;

import java.lang.reflect.Field;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * Logs go to stderr. By default they hold Holdfast's own warnings, and not its libraries' account
 * of the same trouble.
 */
final class Logging {
  private static final String PREFIX = "org.slf4j.simpleLogger.";

  private Logging() {}

  /** {@code level} turns on every logger, as {@code HOLDFAST_LOG=debug} does. */
  static void configure(@Nullable String level) {
    Properties properties = System.getProperties();
    properties.putIfAbsent(PREFIX + "defaultLogLevel", level == null ? "off" : level);
    properties.putIfAbsent(PREFIX + "log.dev.holdfast", level == null ? "warn" : level);
    // Pekko logs each refused recovery, with its stack, under the name of the actor.
    properties.putIfAbsent(
        PREFIX + "log.dev.holdfast.session.internal.node.SessionEntity",
        level == null ? "off" : level);
    properties.putIfAbsent(PREFIX + "showThreadName", "false");
    properties.putIfAbsent(PREFIX + "showLogName", String.valueOf(level != null));
    properties.putIfAbsent("pekko.stdout-loglevel", "OFF");
    // SLF4J would tell of the calls that raced with its own start.
    properties.putIfAbsent("slf4j.internal.verbosity", "ERROR");
    silenceUnsafeWarning();
  }

  /**
   * Pekko uses sun.misc.Unsafe. A jar's manifest cannot pass the option that stops Java warning of
   * it.
   */
  private static void silenceUnsafeWarning() {
    try {
      Field warned = Class.forName("sun.misc.Unsafe").getDeclaredField("memoryAccessWarned");
      warned.setAccessible(true);
      warned.setBoolean(null, true);
    } catch (ReflectiveOperationException | RuntimeException expected) {
      // Another Java keeps that flag elsewhere, and warns.
    }
  }
}
