package dev.holdfast.session.internal.effect;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.session.internal.json.Json;
import dev.holdfast.session.internal.record.Result;
import java.util.Map;
import java.util.Objects;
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

  /** The tool may or may not have done its work. */
  public record Unknown(String cause) implements Fate {}

  /** The tool returned or threw. */
  public record Known(Result result) implements Fate {}

  private final Map<Long, CompletableFuture<Fate>> fates = new ConcurrentHashMap<>();

  /** A random name for a new sending, so that no other owner's can be taken for it. */
  public long begin() {
    long attempt = ThreadLocalRandom.current().nextLong() >>> 11;
    fates.put(attempt, new CompletableFuture<>());
    return attempt;
  }

  public void end(long attempt, Fate fate) {
    requireNonNull(fates.get(attempt)).complete(fate);
  }

  /** Waits for a sending that is still under way here. */
  public Fate fateOf(@Nullable Long attempt) {
    if (attempt == null) {
      return new Unknown("the session that this one was forked from may have made it");
    }
    CompletableFuture<Fate> fate = fates.get(attempt);
    Fate ended =
        fate == null ? new Unknown("its process stopped while it was in flight") : fate.join();
    try {
      if (ended instanceof Known known) {
        Stream.of(known.result.value(), known.result.failure())
            .filter(Objects::nonNull)
            .forEach(Json::read);
      }
      return ended;
    } catch (BitFlipException e) {
      return new Unknown("its result was damaged in memory before it was stored");
    }
  }

  public boolean isEmpty() {
    return fates.isEmpty();
  }

  public boolean anyInFlight() {
    return fates.values().stream().anyMatch(fate -> !fate.isDone());
  }
}
