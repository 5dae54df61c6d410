package dev.holdfast.session;

import com.fasterxml.jackson.core.type.TypeReference;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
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
 * @param limits each attempt takes a place under each of these
 */
public record Call<O>(
    String name,
    Type resultType,
    @Nullable Duration timeout,
    Retry retry,
    InDoubt<O> inDoubt,
    Predicate<Exception> clean,
    List<Limit> limits) {
  public Call {
    // Taken in one order, so that no two calls hold each other's places. A rate comes last.
    limits =
        limits.stream()
            .sorted(Comparator.comparing(Limit::isRate).thenComparing(Limit::name))
            .toList();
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
    return new Call<>(
        name, resultType, null, Retry.NEVER, InDoubt.park(), thrown -> false, List.of());
  }

  public Call<O> withTimeout(Duration newTimeout) {
    return new Call<>(name, resultType, newTimeout, retry, inDoubt, clean, limits);
  }

  /** Short for {@link Retry#upTo}. */
  public Call<O> withRetries(int attempts, Duration backoff) {
    return withRetries(Retry.upTo(attempts, backoff));
  }

  public Call<O> withRetries(Retry newRetry) {
    return new Call<>(name, resultType, timeout, newRetry, inDoubt, clean, limits);
  }

  public Call<O> whenInDoubt(InDoubt<O> policy) {
    return new Call<>(name, resultType, timeout, retry, policy, clean, limits);
  }

  /** Declares that an exception of this type means that the effect was not performed. */
  public Call<O> cleanOn(Class<? extends Exception> type) {
    return cleanIf(type::isInstance);
  }

  /** As {@link #cleanOn}. Declarations add up. */
  public Call<O> cleanIf(Predicate<Exception> more) {
    return new Call<>(name, resultType, timeout, retry, inDoubt, clean.or(more), limits);
  }

  /** Limits add up. */
  public Call<O> withLimit(Limit limit) {
    return new Call<>(
        name,
        resultType,
        timeout,
        retry,
        inDoubt,
        clean,
        Stream.concat(
                limits.stream().filter(other -> !other.key().equals(limit.key())), Stream.of(limit))
            .toList());
  }
}
