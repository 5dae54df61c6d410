package dev.holdfast.session.metrics;

import dev.holdfast.persistence.metrics.EventFeed;
import dev.holdfast.persistence.metrics.StoreMetrics;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.stream.Stream;
import org.apache.pekko.actor.ClassicActorSystemProvider;
import org.apache.pekko.actor.ExtendedActorSystem;

/**
 * Counts this node's {@link SessionEvent}s off the sessions' threads. It includes {@link
 * StoreMetrics}.
 */
public final class SessionMetrics implements MeterBinder {
  private final ExtendedActorSystem system;
  private final StoreMetrics store;

  /**
   * @param interval the rest between two samples of the store
   */
  public SessionMetrics(ClassicActorSystemProvider system, Duration interval) {
    this.system = (ExtendedActorSystem) system.classicSystem();
    this.store =
        new StoreMetrics(
            system,
            interval,
            Stream.of(
                    SessionStatus.IN_DOUBT,
                    SessionStatus.DIVERGED,
                    SessionStatus.STUCK,
                    SessionStatus.AWAITING_APPROVAL)
                .map(SessionStatus::label)
                .toList());
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    store.bindTo(registry);
    EventFeed.subscribe(system, SessionEvent.class, event -> count(registry, event));
  }

  private static void count(MeterRegistry registry, SessionEvent event) {
    String agent = event.session().agent();
    if (event instanceof SessionEvent.TurnEnded ended) {
      registry
          .counter(
              "holdfast.turns", "agent", agent, "outcome", ended.failed() ? "failed" : "replied")
          .increment();
      registry.counter("holdfast.effects", "agent", agent).increment(ended.effects());
    } else if (event instanceof SessionEvent.Recovered recovered) {
      registry.timer("holdfast.recovery", "agent", agent).record(recovered.took());
    } else if (event instanceof SessionEvent.NeedsAttention halted) {
      registry
          .counter("holdfast.halts", "agent", agent, "status", halted.status().label())
          .increment();
    } else if (event instanceof SessionEvent.Checkpointed snapshot) {
      registry
          .counter("holdfast.snapshots", "agent", agent, "kind", snapshot.base() ? "base" : "delta")
          .increment();
    }
  }
}
