package dev.holdfast.session;

import com.fasterxml.jackson.core.type.TypeReference;
import java.lang.reflect.Type;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a step or an effect is run. Its name, not any class or lambda, is what identifies it on
 * replay.
 *
 * @param timeout for one attempt; null for none. A step that exceeds it has failed, an effect is in
 *     doubt
 * @param attempts how often it is tried before its failure is recorded. An effect keeps its key
 * @param backoff the pause after the first failure, which then doubles up to a minute
 * @param inDoubt what happens to an effect whose outcome is unknown
 */
public record Call<O>(
    String name,
    Type resultType,
    @Nullable Duration timeout,
    int attempts,
    Duration backoff,
    InDoubt<O> inDoubt) {
  public Call {
    if (name.isEmpty() || name.length() > 1024) {
      throw new IllegalArgumentException("A call's name has 1 to 1024 characters");
    }
    if (attempts < 1
        || backoff.isNegative()
        || (timeout != null && timeout.compareTo(Duration.ZERO) <= 0)) {
      throw new IllegalArgumentException(
          "Call "
              + name
              + " needs at least one attempt, a positive timeout, and a back-off that is not negative");
    }
  }

  public static <O> Call<O> of(String name, Class<O> resultType) {
    return withDefaults(name, resultType);
  }

  public static <O> Call<O> of(String name, TypeReference<O> resultType) {
    return withDefaults(name, resultType.getType());
  }

  private static <O> Call<O> withDefaults(String name, Type resultType) {
    return new Call<>(name, resultType, null, 1, Duration.ofMillis(200), InDoubt.park());
  }

  public Call<O> withTimeout(Duration newTimeout) {
    return new Call<>(name, resultType, newTimeout, attempts, backoff, inDoubt);
  }

  public Call<O> withRetries(int newAttempts, Duration newBackoff) {
    return new Call<>(name, resultType, timeout, newAttempts, newBackoff, inDoubt);
  }

  public Call<O> whenInDoubt(InDoubt<O> policy) {
    return new Call<>(name, resultType, timeout, attempts, backoff, policy);
  }
}
