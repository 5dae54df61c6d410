package dev.holdfast.session.internal.schedule;

import static java.util.Objects.requireNonNull;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import dev.holdfast.session.Schedule;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The times at which a schedule fires. */
public final class Firings {
  private static final CronParser PARSER =
      new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));
  private static final int MAX_CRON_CHARS = 1000;

  private final Schedule schedule;
  private final @Nullable ExecutionTime cron;

  public Firings(Schedule schedule) {
    this.schedule = schedule;
    this.cron =
        schedule.cron() == null ? null : ExecutionTime.forCron(PARSER.parse(schedule.cron()));
  }

  /** Throws unless it is a cron expression that fires. */
  public static void check(String expression) {
    if (expression.length() > MAX_CRON_CHARS) {
      throw new IllegalArgumentException(
          "A cron expression has at most " + MAX_CRON_CHARS + " characters");
    }
    try {
      var _ =
          ExecutionTime.forCron(PARSER.parse(expression).validate())
              .nextExecution(Instant.EPOCH.atZone(ZoneOffset.UTC))
              .orElseThrow(() -> new IllegalArgumentException("No day fits it"));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "A cron expression has a minute, an hour, a day of the month, a month and a day of the week, as in 30 2 * * MON-FRI. "
              + e.getMessage(),
          e);
    }
  }

  /** The first firing after {@code time}, which for an interval is that of the firing before. */
  public Instant after(Instant time) {
    if (schedule.cron() == null) {
      return time.plus(requireNonNull(schedule.interval()));
    }
    return schedule.cron().strip().split("\\s+", -1)[1].equals("*")
        ? everyHourAfter(time)
        : timeOfDayAfter(time);
  }

  private Instant everyHourAfter(Instant time) {
    ZoneRules rules = schedule.zone().getRules();
    ZoneOffset offset = rules.getOffset(time);
    Instant next = localAfter(LocalDateTime.ofInstant(time, offset)).toInstant(offset);
    for (ZoneOffsetTransition change = rules.nextTransition(time);
        change != null && !next.isBefore(change.getInstant());
        change = rules.nextTransition(change.getInstant())) {
      next =
          localAfter(change.getDateTimeAfter().minusSeconds(1)).toInstant(change.getOffsetAfter());
    }
    return next;
  }

  private Instant timeOfDayAfter(Instant time) {
    LocalDateTime local = LocalDateTime.ofInstant(time, schedule.zone());
    while (true) {
      local = localAfter(local);
      ZoneOffsetTransition change = schedule.zone().getRules().getTransition(local);
      Instant next =
          change != null && change.isGap()
              ? change.getInstant()
              : local.atZone(schedule.zone()).toInstant();
      if (next.isAfter(time)) {
        return next;
      }
    }
  }

  /** The library is shown a zone with no clock changes, since the rule for those is ours. */
  private LocalDateTime localAfter(LocalDateTime time) {
    return requireNonNull(cron)
        .nextExecution(time.truncatedTo(ChronoUnit.MINUTES).atZone(ZoneOffset.UTC))
        .orElseThrow()
        .toLocalDateTime();
  }

  /**
   * What is due.
   *
   * @param times those to fire now
   * @param missed how many are left out
   * @param next the first that is neither
   */
  public record Due(List<Instant> times, long missed, Instant next) {}

  private static final Duration LATE = Duration.ofMinutes(1);

  /** More wait for the next look, which is then due at once. */
  private static final int MAX_AT_ONCE = 100;

  /** From {@code first} to {@code now}. */
  public Due due(Instant first, Instant now) {
    List<Instant> times = new ArrayList<>();
    long missed = 0;
    Instant next = first;
    while (!next.isAfter(now) && times.size() < MAX_AT_ONCE) {
      Instant time = next;
      next = after(time);
      boolean fires =
          !time.plus(LATE).isBefore(now)
              || switch (schedule.missed()) {
                case ALL -> true;
                case SKIP -> false;
                case LATEST -> next.isAfter(now);
              };
      if (fires) {
        times.add(time);
      } else {
        missed++;
      }
    }
    return new Due(times, missed, next);
  }
}
