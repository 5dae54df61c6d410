package dev.holdfast.faults.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.faults.kit.HoldfastKit;
import dev.holdfast.faults.kit.TestSession;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.session.Schedule;
import dev.holdfast.session.ScheduleStatus;
import dev.holdfast.session.Schedules;
import dev.holdfast.session.SessionException;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.TemporalAdjusters;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Schedules on a running node, by the kit's clock. */
class SchedulesTest {
  @RegisterExtension final HoldfastKit kit = new HoldfastKit();

  private final List<String> fired = new CopyOnWriteArrayList<>();

  private TestSession<String, String> deploy() {
    return kit.scenario()
        .deploy(
            "job",
            String.class,
            String.class,
            () ->
                (turn, request) -> {
                  turn.effect(
                      "run", turn.requestId(), Boolean.class, (input, key) -> fired.add(input));
                  return request.equals("wait") ? turn.awaitSignal("go", String.class) : "";
                });
  }

  private Schedules schedules() {
    return kit.scenario().holdfast().schedules();
  }

  private ScheduleStatus status() {
    return kit.scenario().schedules().get(0);
  }

  @Test
  void aNightlyScheduleFiresOnceEachNightThroughBothClockChangesAndAnOutage() {
    ZoneId berlin = ZoneId.of("Europe/Berlin");
    TestSession<String, String> job = deploy();
    int year = kit.scenario().now().atZone(berlin).getYear() + 1;
    for (int month : new int[] {3, 10}) {
      LocalDate change =
          LocalDate.of(year, month, 1).with(TemporalAdjusters.lastInMonth(DayOfWeek.SUNDAY));
      kit.scenario()
          .advance(
              Duration.between(
                  kit.scenario().now(), change.minusDays(1).atStartOfDay(berlin).toInstant()));
      job.schedule("nightly", Schedule.cron("30 2 * * *", berlin), "");
      for (int hours = 0; hours < 72; hours += hours / 6 == 4 ? 1 : 6) {
        kit.scenario().advance(Duration.ofHours(hours / 6 == 4 ? 1 : 6));
        if (hours == 26) {
          kit.scenario().crash();
        }
      }
      assertThat(
              fired.stream()
                  .map(id ->
                      Instant.parse(id.substring("nightly@".length()))
                          .atZone(berlin)
                          .toLocalDateTime()))
          .containsExactly(
              change.minusDays(1).atTime(2, 30),
              month == 3 ? change.atTime(3, 0) : change.atTime(2, 30),
              change.plusDays(1).atTime(2, 30));
      Futures.join(schedules().remove("nightly", "ops"));
      fired.clear();
    }
    assertThat(kit.scenario().schedules()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"SKIP, 1, 0, 2", "QUEUE, 1, 2, 0", "ALLOW, 3, 0, 0"})
  void overlapsFollowTheirRule(Schedule.Overlap rule, int running, int queued, int skipped) {
    TestSession<String, String> job =
        deploy()
            .schedule("hourly", Schedule.every(Duration.ofHours(1)).whenOverlapping(rule), "wait");
    IntStream.range(0, 3).forEach(hour -> kit.scenario().advance(Duration.ofHours(1)));
    assertThat(fired).hasSize(running);
    assertThat(job.waitingFor().queued()).hasSize(queued);
    assertThat(status().skipped()).isEqualTo(skipped);
  }

  @Test
  void aScheduleIsPausedTriggeredResumedAndSetAgain() {
    Schedule hourly =
        Schedule.every(Duration.ofHours(1))
            .whenMissed(Schedule.Missed.ALL)
            .whenOverlapping(Schedule.Overlap.QUEUE);
    TestSession<String, String> job = deploy().schedule("hourly", hourly, "");
    kit.scenario().advance(Duration.ofMinutes(30));
    job.schedule("hourly", hourly, "");
    kit.scenario().advance(Duration.ofMinutes(150));
    assertThat(fired).hasSize(3);

    assertThat(Futures.join(schedules().pause("hourly", "ops")).paused()).isTrue();
    job.schedule("hourly", hourly, "");
    Futures.join(schedules().trigger("hourly", "ops"));
    kit.scenario().advance(Duration.ofDays(1));
    assertThat(fired).hasSize(4);

    assertThat(Futures.join(schedules().resume("hourly", "ops")).next())
        .isEqualTo(kit.scenario().now().plus(Duration.ofHours(1)));
    kit.scenario().advance(Duration.ofHours(1));
    assertThat(fired).hasSize(5).doesNotHaveDuplicates();
    assertThat(status().fired()).isEqualTo(5);
    assertThatThrownBy(() -> Futures.join(schedules().pause("other", "ops")))
        .isInstanceOf(SessionException.NotFound.class);
  }
}
