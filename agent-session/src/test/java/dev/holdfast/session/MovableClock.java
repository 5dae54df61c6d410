package dev.holdfast.session;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicReference;

/** The real time, plus what a test has skipped. */
public final class MovableClock extends Clock {
  private final AtomicReference<Duration> skipped = new AtomicReference<>(Duration.ZERO);

  public void skip(Duration duration) {
    skipped.updateAndGet(duration::plus);
  }

  @Override
  public Instant instant() {
    return Instant.now().plus(skipped.get());
  }

  @Override
  public ZoneId getZone() {
    return ZoneOffset.UTC;
  }

  @Override
  public Clock withZone(ZoneId zone) {
    return this;
  }
}
