package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.internal.schedule.ScheduleAgent;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScheduleDeadlineTest {
  @Test
  void timeThatPassesBetweenTwoLooksAtTheClockDoesNotDelayAFiring(@TempDir Path folder) {
    AtomicLong looks = new AtomicLong();
    InstantSource hasty = () -> Instant.now().plusMillis(10 * looks.incrementAndGet());
    try (TestNode node =
        new TestNode(
            Backend.H2.create(folder),
            "",
            HoldfastSetup.defaults().withClock(hasty.withZone(ZoneOffset.UTC)))) {
      Session<String, String> job = node.session("job", (_, request) -> request);
      ScheduleStatus status =
          get(
              node.embedded
                  .holdfast()
                  .schedules()
                  .put("yearly", Schedule.every(Duration.ofDays(365)), job, ""));

      SessionId timer = new SessionId(ScheduleAgent.NAME, "yearly");

      eventually(() ->
          node.pending(timer).stream().map(PendingCall::deadline).anyMatch(status.next()::equals));
    }
  }
}
