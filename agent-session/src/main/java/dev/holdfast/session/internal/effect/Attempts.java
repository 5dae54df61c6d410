package dev.holdfast.session.internal.effect;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Result;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What this process knows about its own sendings of one turn's effects. It outlives the session's
 * actor, so that a database outage or a quarantine puts nothing in doubt.
 */
public final class Attempts {
  /** How a sending ended. */
  public sealed interface Fate {}

  /** The tool was never called. */
  public record NotSent() implements Fate {}

  /** The tool returned. */
  public record Done(Result result) implements Fate {}

  /** The tool threw, and its effect did not happen. */
  public record NotPerformed(Json failure, boolean retryable, Duration retryAfter)
      implements Fate {}

  /** The tool may or may not have done its work. {@code cause} quotes no values. */
  public record Unknown(String cause, @Nullable Json failure, Duration retryAfter) implements Fate {
    public Unknown(String cause) {
      this(cause, null, Duration.ZERO);
    }
  }

  private final Map<Long, CompletableFuture<Fate>> fates = new ConcurrentHashMap<>();
  private final Map<Long, CompletableFuture<Fate>> overdue = new ConcurrentHashMap<>(0);

  /** A random name for a new sending, so that no other owner's can be taken for it. */
  public long begin() {
    long attempt = ThreadLocalRandom.current().nextLong() >>> 11;
    fates.put(attempt, new CompletableFuture<>());
    return attempt;
  }

  public void end(long attempt, Fate fate) {
    requireNonNull(fates.get(attempt)).complete(fate);
  }

  /** Notes a sending whose time is up. {@code late} completes when its tool does end. */
  public void timedOut(long attempt, CompletableFuture<Fate> late) {
    overdue.put(attempt, late);
  }

  /** How a sending that timed out here ends after all. */
  public Optional<CompletableFuture<Fate>> late(@Nullable Long attempt) {
    return Optional.ofNullable(attempt).map(overdue::get);
  }

  /** All that still matters once every fate is in the record. */
  public Attempts overdueOnly() {
    Attempts rest = new Attempts();
    rest.overdue.putAll(overdue);
    return rest;
  }

  /** Waits for a sending that is still under way here. */
  public Fate fateOf(@Nullable Long attempt) {
    if (attempt == null) {
      return new Unknown("the session that this one was forked from may have made it");
    }
    CompletableFuture<Fate> fate = fates.get(attempt);
    return fate == null
        ? new Unknown("its process stopped while it was in flight")
        : verified(fate.join());
  }

  public static Fate verified(Fate fate) {
    try {
      if (fate instanceof Done done) {
        done.result.parts().forEach(Json::read);
      } else if (fate instanceof NotPerformed notPerformed) {
        notPerformed.failure.read();
      } else if (fate instanceof Unknown unknown && unknown.failure != null) {
        unknown.failure.read();
      }
      return fate;
    } catch (BitFlipException e) {
      return new Unknown("its result was damaged in memory before it was stored");
    }
  }

  public boolean isEmpty() {
    return fates.isEmpty() && overdue.isEmpty();
  }

  public boolean anyInFlight() {
    return Stream.concat(fates.values().stream(), overdue.values().stream())
        .anyMatch(fate -> !fate.isDone());
  }
}
