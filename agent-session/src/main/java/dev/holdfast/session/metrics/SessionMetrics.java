package dev.holdfast.session.metrics;

import dev.holdfast.persistence.metrics.EventFeed;
import dev.holdfast.persistence.metrics.StoreMetrics;
import dev.holdfast.session.ModelUse;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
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
    switch (event) {
      case SessionEvent.TurnEnded ended -> {
        registry
            .counter(
                "holdfast.turns", "agent", agent, "outcome", ended.failed() ? "failed" : "replied")
            .increment();
        registry.counter("holdfast.effects", "agent", agent).increment(ended.effects());
      }
      case SessionEvent.Recovered recovered ->
          registry.timer("holdfast.recovery", "agent", agent).record(recovered.took());
      case SessionEvent.NeedsAttention halted ->
          registry
              .counter("holdfast.halts", "agent", agent, "status", halted.status().label())
              .increment();
      case SessionEvent.Checkpointed snapshot ->
          registry
              .counter(
                  "holdfast.snapshots", "agent", agent, "kind", snapshot.base() ? "base" : "delta")
              .increment();
      case SessionEvent.ModelUsed(_, ModelUse use) -> {
        Tags tags = Tags.of("agent", agent, "model", use.model());
        registry
            .counter("holdfast.model.answers", tags.and("finish", use.finishReason()))
            .increment();
        registry
            .counter("holdfast.model.tokens", tags.and("type", "input"))
            .increment((double) use.inputTokens());
        registry
            .counter("holdfast.model.tokens", tags.and("type", "output"))
            .increment((double) use.outputTokens());
      }
    }
  }
}
