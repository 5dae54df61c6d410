package dev.holdfast.session;

import com.fasterxml.jackson.core.type.TypeReference;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How a step or an effect is run. Its name, not any class or lambda, is what identifies it on
 * replay.
 *
 * @param timeout for one attempt; null for none. A step that exceeds it has failed, an effect is in
 *     doubt
 * @param retry an effect keeps its key through all attempts
 * @param inDoubt what happens to an effect whose outcome is unknown
 * @param clean the exceptions that mean that an effect was not performed
 */
public record Call<O>(
    String name,
    Type resultType,
    @Nullable Duration timeout,
    Retry retry,
    InDoubt<O> inDoubt,
    Predicate<Exception> clean) {
  public Call {
    if (name.isEmpty() || name.length() > 1024) {
      throw new IllegalArgumentException("A call's name has 1 to 1024 characters");
    }
    if (timeout != null && timeout.compareTo(Duration.ZERO) <= 0) {
      throw new IllegalArgumentException("The timeout of call " + name + " must be positive");
    }
  }

  public static <O> Call<O> of(String name, Class<O> resultType) {
    return withDefaults(name, resultType);
  }

  public static <O> Call<O> of(String name, TypeReference<O> resultType) {
    return withDefaults(name, resultType.getType());
  }

  private static <O> Call<O> withDefaults(String name, Type resultType) {
    return new Call<>(name, resultType, null, Retry.NEVER, InDoubt.park(), thrown -> false);
  }

  public Call<O> withTimeout(Duration newTimeout) {
    return new Call<>(name, resultType, newTimeout, retry, inDoubt, clean);
  }

  /** Short for {@link Retry#upTo}. */
  public Call<O> withRetries(int attempts, Duration backoff) {
    return withRetries(Retry.upTo(attempts, backoff));
  }

  public Call<O> withRetries(Retry newRetry) {
    return new Call<>(name, resultType, timeout, newRetry, inDoubt, clean);
  }

  public Call<O> whenInDoubt(InDoubt<O> policy) {
    return new Call<>(name, resultType, timeout, retry, policy, clean);
  }

  /** Declares that an exception of this type means that the effect was not performed. */
  public Call<O> cleanOn(Class<? extends Exception> type) {
    return cleanIf(type::isInstance);
  }

  /** As {@link #cleanOn}. Declarations add up. */
  public Call<O> cleanIf(Predicate<Exception> more) {
    return new Call<>(name, resultType, timeout, retry, inDoubt, clean.or(more));
  }
}
