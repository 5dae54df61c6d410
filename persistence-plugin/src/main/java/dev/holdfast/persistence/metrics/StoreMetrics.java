package dev.holdfast.persistence.metrics;

import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreHealth;
import dev.holdfast.persistence.StreamStatus;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.pekko.actor.ClassicActorSystemProvider;
import org.apache.pekko.actor.ExtendedActorSystem;

/**
 * Counts integrity events, and samples the store's health in the background. A scrape reads only
 * memory, and nothing is added to a write.
 */
public final class StoreMetrics implements MeterBinder {
  /** Counting stops here, so that a sample costs the same in any store. */
  public static final int MAX_COUNTED = 1000;

  private static final String QUARANTINED = "quarantined";

  private record Sample(StoreHealth health, Map<String, Integer> halted) {}

  private final ExtendedActorSystem system;
  private final Duration interval;
  private final List<String> statuses;
  private final AtomicBoolean sampling = new AtomicBoolean();

  /** Empty while the store cannot be read. */
  private volatile Optional<Sample> latest = Optional.empty();

  /**
   * @param interval the rest between two samples
   * @param statuses labels of {@link StreamStatus} whose streams count as halted, beside the
   *     quarantined
   */
  public StoreMetrics(ClassicActorSystemProvider system, Duration interval, List<String> statuses) {
    this.system = (ExtendedActorSystem) system.classicSystem();
    this.interval = interval;
    this.statuses = List.copyOf(statuses);
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    EventFeed.subscribe(system, IntegrityEvent.class, event -> count(registry, event));
    Gauge.builder("holdfast.store.up", () -> latest.isPresent() ? 1 : 0)
        .description("Whether the last sample could read the store")
        .register(registry);
    Stream.concat(Stream.of(QUARANTINED), statuses.stream())
        .forEach(status ->
            gauge(
                registry,
                "holdfast.halted",
                "Streams that wait for a person",
                Tags.of("status", status),
                sample -> sample.halted.getOrDefault(status, 0)));
    gauge(
        registry,
        "holdfast.scrub.age.seconds",
        "Time since the last complete scrub began",
        Tags.empty(),
        sample ->
            Optional.ofNullable(sample.health.verifiedAt())
                .map(at -> seconds(Duration.between(at, Instant.now())))
                .orElse(Double.NaN));
    mirrorGauge(
        registry,
        "holdfast.mirror.up",
        "Whether the mirror is reachable",
        lag -> lag.reachable() ? 1 : 0);
    mirrorGauge(
        registry,
        "holdfast.mirror.lag.streams",
        "Streams with writes that the mirror lacks",
        StoreHealth.MirrorLag::streams);
    mirrorGauge(
        registry,
        "holdfast.mirror.lag.seconds",
        "Age of the oldest write that the mirror lacks",
        lag -> seconds(lag.oldest()));
    if (!sampling.getAndSet(true)) {
      sample();
    }
  }

  private void mirrorGauge(
      MeterRegistry registry,
      String name,
      String description,
      ToDoubleFunction<StoreHealth.MirrorLag> value) {
    gauge(
        registry,
        name,
        description,
        Tags.empty(),
        sample ->
            Optional.ofNullable(sample.health.mirror())
                .map(value::applyAsDouble)
                .orElse(Double.NaN));
  }

  private void gauge(
      MeterRegistry registry,
      String name,
      String description,
      Tags tags,
      ToDoubleFunction<Sample> value) {
    Gauge.builder(name, () -> latest.map(value::applyAsDouble).orElse(Double.NaN))
        .description(description)
        .tags(tags)
        .register(registry);
  }

  private static double seconds(Duration duration) {
    return duration.toMillis() / 1000.0;
  }

  private void sample() {
    HoldfastPlugin.get(system)
        .withStore(this::read)
        .whenComplete((sample, failure) -> {
          latest = Optional.ofNullable(sample);
          system.scheduler().scheduleOnce(interval, (Runnable) this::sample, system.dispatcher());
        });
  }

  private Sample read(Store store) {
    Map<String, Integer> halted = new HashMap<>();
    halted.put(QUARANTINED, store.quarantined("", MAX_COUNTED).size());
    for (String status : statuses) {
      halted.put(
          status,
          (int)
              store.streamsWithStatus(status, "", MAX_COUNTED).stream()
                  .filter(stream -> stream.damage() == null)
                  .count());
    }
    return new Sample(store.health(), halted);
  }

  private static void count(MeterRegistry registry, IntegrityEvent event) {
    if (event instanceof IntegrityEvent.Quarantined) {
      registry.counter("holdfast.quarantines").increment();
    } else if (event instanceof IntegrityEvent.Released) {
      registry.counter("holdfast.releases").increment();
    } else if (event instanceof IntegrityEvent.ReceiptIssued issued) {
      count(registry, issued.receipt());
    }
  }

  private static void count(MeterRegistry registry, Receipt receipt) {
    registry
        .counter(
            "holdfast.receipts",
            "medium",
            label(receipt.region().medium()),
            "kind",
            label(receipt.kind()),
            "outcome",
            label(receipt.outcome()))
        .increment();
  }

  private static String label(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
