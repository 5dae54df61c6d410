package dev.holdfast.session.internal.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.session.Schedule;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * When schedules fire. In 2027, New York's clocks change on 14 March and 7 November, at 07:00 and
 * 06:00 UTC.
 */
class FiringsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "30 2 * * *   | America/New_York | 03-13T00:00 | 03-13T07:30 03-14T07:00 03-15T06:30",
        "0,30 2,3 * * * | America/New_York | 03-14T00:00 | 03-14T07:00 03-14T07:30 03-15T06:00",
        "30 1 * * *   | America/New_York | 11-06T00:00 | 11-06T05:30 11-07T05:30 11-08T06:30",
        "30 1 * * *   | America/New_York | 11-07T06:10 | 11-08T06:30",
        "*/30 * * * * | America/New_York | 03-14T06:00 | 03-14T06:30 03-14T07:00 03-14T07:30",
        "*/30 * * * * | America/New_York | 11-07T05:00 | 11-07T05:30 11-07T06:00 11-07T06:30 11-07T07:00",
        "0 * 1 12 *   | America/New_York | 01-01T00:00 | 12-01T05:00 12-01T06:00",
        "0 0 * * *    | America/Santiago | 09-04T00:00 | 09-04T04:00 09-05T04:00 09-06T03:00",
        "0 9 * * MON-FRI | Asia/Kolkata  | 01-01T04:00 | 01-04T03:30 01-05T03:30",
        "0 0 13 * 5   | UTC              | 01-07T00:00 | 01-08T00:00 01-13T00:00 01-15T00:00",
        "0 0 31 * *   | UTC              | 01-31T00:00 | 03-31T00:00 05-31T00:00"
      })
  void aCronExpressionFiresAt(String cron, String zone, String from, String expected) {
    Firings firings = new Firings(Schedule.cron(cron, ZoneId.of(zone)));
    List<Instant> times = Stream.of(expected.split(" ")).map(FiringsTest::at).toList();
    assertThat(Stream.iterate(at(from), firings::after).skip(1).limit(times.size()))
        .containsExactlyElementsOf(times);
  }

  @Test
  void inEveryZoneADailyScheduleFiresOnceADayAllYear() {
    for (String zone :
        List.of(
            "Europe/Berlin",
            "America/Havana",
            "Australia/Lord_Howe",
            "Africa/Cairo",
            "Pacific/Chatham")) {
      for (String cron : List.of("0 0 * * *", "45 1 * * *", "15 2 * * *", "30 23 * * *")) {
        Firings firings = new Firings(Schedule.cron(cron, ZoneId.of(zone)));
        List<LocalDate> days =
            Stream.iterate(at("01-01T00:00"), firings::after)
                .skip(1)
                .limit(366)
                .map(time -> LocalDate.ofInstant(time, ZoneId.of(zone)))
                .toList();
        assertThat(days)
            .as(zone + " " + cron)
            .isEqualTo(days.get(0).datesUntil(days.get(0).plusDays(366)).toList());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "ALL, 05:30, 5, 0",
    "LATEST, 05:30, 1, 4",
    "SKIP, 05:30, 0, 5",
    "SKIP, 05:01, 1, 4",
    "LATEST, 05:00, 1, 4"
  })
  void missedFiringsFollowTheirRule(Schedule.Missed rule, String now, int fired, int missed) {
    Firings.Due due =
        new Firings(Schedule.every(Duration.ofHours(1)).whenMissed(rule))
            .due(at("01-01T01:00"), at("01-01T" + now));
    assertThat(due.times()).hasSize(fired);
    assertThat(due.missed()).isEqualTo(missed);
    assertThat(due.next()).isEqualTo(at("01-01T06:00"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "* * * * * *", "61 * * * *", "0 0 30 2 *", "nightly"})
  void whatIsNoCronExpressionOrNeverFiresIsRefused(String cron) {
    assertThatThrownBy(() -> Schedule.cron(cron, ZoneOffset.UTC))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("a day of the week");
  }

  private static Instant at(String time) {
    return Instant.parse("2027-" + time + ":00Z");
  }
}
