package dev.holdfast.session.internal.session;

import com.typesafe.config.Config;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The settings under {@code holdfast.sessions}, which {@code reference.conf} explains. */
public record SessionSettings(
    int maxValueBytes,
    int maxRunningTurns,
    int maxWaitingRequests,
    int maxQueuedPerSession,
    int snapshotEvery,
    Duration askTimeout,
    Duration idleTimeout,
    Duration waitingTimeout,
    Duration memoryCheckInterval,
    Duration lease,
    Duration sweepInterval,
    boolean sweep,
    @Nullable Duration retention) {

  public static SessionSettings from(Config root) {
    Config config = root.getConfig("holdfast.sessions");
    return new SessionSettings(
        Math.toIntExact(config.getBytes("max-value-size")),
        positive(config, "max-running-turns"),
        positive(config, "max-waiting-requests"),
        positive(config, "max-queued-per-session"),
        positive(config, "snapshot-every"),
        config.getDuration("ask-timeout"),
        config.getDuration("idle-timeout"),
        config.getDuration("waiting-timeout"),
        config.getDuration("memory-check-interval"),
        lease(config),
        config.getDuration("sweep-interval"),
        config.getBoolean("sweep"),
        config.getString("retention").equals("forever") ? null : config.getDuration("retention"));
  }

  private static int positive(Config config, String name) {
    if (config.getInt(name) < 1) {
      throw new IllegalArgumentException("holdfast.sessions." + name + " must be at least 1");
    }
    return config.getInt(name);
  }

  private static Duration lease(Config config) {
    if (config.getDuration("lease").compareTo(Duration.ofSeconds(1)) < 0) {
      throw new IllegalArgumentException("holdfast.sessions.lease must be at least a second");
    }
    return config.getDuration("lease");
  }
}
