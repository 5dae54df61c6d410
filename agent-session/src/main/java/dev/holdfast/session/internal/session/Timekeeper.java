package dev.holdfast.session.internal.session;

import dev.holdfast.session.internal.fold.OpenTurn;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.wire.Command;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Knows when a live session next needs a tick, a check of its memory, or to be passivated. */
final class Timekeeper {
  /** How often the head is read while callers wait for a turn that another process runs. */
  private static final Duration OTHER_OWNER_POLL = Duration.ofMillis(250);

  private final Host host;
  private long verified;
  private long used;
  private boolean hasClients;

  Timekeeper(Host host) {
    this.host = host;
    this.verified = host.scheduling().nanos();
    this.used = verified;
  }

  void used() {
    used = host.scheduling().nanos();
  }

  /**
   * Another session asks once and goes, so only a client's use keeps this one in memory for long.
   */
  void usedBy(Command command) {
    if (!(command instanceof Command.Wake)) {
      used();
    }
    hasClients |=
        !(command instanceof Command.Wake
            || command instanceof Command.Report
            || (command instanceof Command.Ask ask && ask.origin() != null));
  }

  Instant lastKnownGood() {
    return Instant.now().minus(since(verified));
  }

  /** Finds flips in what nobody has read lately. */
  void checkMemoryIfDue(SessionState state) {
    if (since(verified).compareTo(host.settings().memoryCheckInterval()) >= 0) {
      long began = host.scheduling().nanos();
      state.values().verify();
      state.books().verify();
      state.pendingValues().forEach(Json::read);
      verified = began;
    }
  }

  /**
   * Empty if the session may leave memory. It is {@code busy} while it has callers, mail or
   * tickets.
   */
  Optional<Duration> untilNextTick(SessionState state, long now, boolean running, boolean busy) {
    OpenTurn open = state.open();
    // One that waits, or that only the sweeper woke, leaves soon.
    Duration stay =
        hasClients && open == null
            ? host.settings().idleTimeout()
            : host.settings().waitingTimeout();
    Duration limit = running || busy ? Callers.SILENCE_LIMIT : stay.minus(since(used));
    if (limit.isNegative()) {
      return Optional.empty();
    }
    List<Duration> waits = new ArrayList<>(List.of(host.settings().memoryCheckInterval(), limit));
    if (open != null && !running) {

      Optional<Long> deadline =
          open.runs().isStuck() ? Optional.ofNullable(open.runs().retryAt()) : open.nextDeadline();
      deadline.filter(at -> at > now).ifPresent(at -> waits.add(Duration.ofMillis(at - now)));
      if (open.runs().owner() != null && busy) {
        waits.add(OTHER_OWNER_POLL);
      }
    }
    return Optional.of(Collections.max(List.of(Collections.min(waits), Duration.ofMillis(1))));
  }

  private Duration since(long nanos) {
    return Duration.ofNanos(host.scheduling().nanos() - nanos);
  }
}
