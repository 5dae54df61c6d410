package dev.holdfast.session.internal.limit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.concurrent.Waiting;
import dev.holdfast.persistence.spi.SessionJournal;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Limit;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two processes' limiters on one PostgreSQL database. */
class LimiterTest {
  @Test
  void twoProcessesNeverExceedALimitAndNeitherStarves(@TempDir Path folder) throws Exception {
    Assumptions.assumeTrue(Backend.available().contains(Backend.POSTGRESQL));
    Limit limit = Limit.atOnce("vendor", 2);
    AtomicInteger running = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    AtomicIntegerArray done = new AtomicIntegerArray(2);
    try (EmbeddedHoldfast node =
            EmbeddedHoldfast.start(Backend.POSTGRESQL.create(folder).config());
        Limiter one =
            new Limiter(new SessionJournal(node.system()).shares(), 1, Duration.ofMinutes(1));
        Limiter other =
            new Limiter(new SessionJournal(node.system()).shares(), 2, Duration.ofMinutes(1))) {
      List<Thread> callers =
          IntStream.range(0, 12)
              .mapToObj(caller ->
                  new Thread(() -> {
                    // Each keeps calling until the other process has been served too.
                    while (Math.min(done.get(0), done.get(1)) < 300) {
                      CompletableFuture<Boolean> granted = new CompletableFuture<>();
                      Ticket ticket =
                          (caller % 2 == 0 ? one : other)
                              .request(limit, () -> granted.complete(true));
                      if (!ticket.isGranted()) {
                        granted.join();
                      }
                      most.accumulateAndGet(running.incrementAndGet(), Math::max);
                      Waiting.pause(Duration.ofMillis(2));
                      running.decrementAndGet();
                      done.incrementAndGet(caller % 2);
                      ticket.close();
                    }
                  }))
              .toList();
      callers.forEach(Thread::start);
      for (Thread caller : callers) {
        caller.join();
      }
    }
    assertThat(most).hasValue(2);
  }
}
