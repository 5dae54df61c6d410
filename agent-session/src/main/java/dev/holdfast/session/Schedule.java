package dev.holdfast.session;

import dev.holdfast.session.internal.schedule.Firings;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/**
 * When a request is sent. Each sending is a firing.
 *
 * @param cron five fields, from the minute to the day of the week; null for an interval
 * @param zone whose clocks {@code cron} goes by
 * @param interval counted from the moment that the schedule was set; null for cron
 */
public record Schedule(
    @Nullable String cron,
    ZoneId zone,
    @Nullable Duration interval,
    Overlap overlap,
    Missed missed) {
  /** What a firing does while the request of the one before has no outcome. */
  public enum Overlap {
    /** It is left out. The default. */
    SKIP,
    /** It waits in the session's queue. */
    QUEUE,
    /**
     * It runs at once. Each firing has a session of its own, whose name ends in {@code @} and its
     * time.
     */
    ALLOW
  }

  /** What becomes of firings that are more than a minute late, as after an outage. */
  public enum Missed {
    /** The last of them fires, unless a later one is on time. The default. */
    LATEST,
    SKIP,
    ALL
  }

  public Schedule {
    if ((cron == null) == (interval == null)) {
      throw new IllegalArgumentException("A schedule has either a cron expression or an interval");
    }
    if (interval != null
        && (interval.compareTo(Duration.ofSeconds(1)) < 0 || interval.toDays() > 36_500)) {
      throw new IllegalArgumentException(
          "A schedule's interval is from a second to a hundred years");
    }
    if (cron != null) {
      Firings.check(cron);
    }
  }

  /**
   * A time of day that a clock change skips fires at the change, and one that it repeats fires
   * once. With {@code *} for the hour, firings go on evenly through both.
   */
  public static Schedule cron(String expression, ZoneId zone) {
    return new Schedule(expression, zone, null, Overlap.SKIP, Missed.LATEST);
  }

  public static Schedule every(Duration interval) {
    return new Schedule(null, ZoneOffset.UTC, interval, Overlap.SKIP, Missed.LATEST);
  }

  public Schedule whenOverlapping(Overlap rule) {
    return new Schedule(cron, zone, interval, rule, missed);
  }

  public Schedule whenMissed(Missed rule) {
    return new Schedule(cron, zone, interval, overlap, rule);
  }
}
