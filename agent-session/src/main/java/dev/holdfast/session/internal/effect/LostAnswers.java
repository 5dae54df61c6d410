package dev.holdfast.session.internal.effect;

import dev.holdfast.session.OutcomeUnknownException;
import java.io.EOFException;
import java.io.InterruptedIOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpTimeoutException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * Tells a tool's failure from a lost answer, after which its side effect may well have happened.
 */
public final class LostAnswers {
  private static final int MAX_CAUSES = 32;

  private static final List<Class<?>> NEVER_ARRIVED =
      List.of(
          ConnectException.class,
          NoRouteToHostException.class,
          BindException.class,
          HttpConnectTimeoutException.class);
  private static final List<Class<?>> MAY_HAVE_ARRIVED =
      List.of(
          OutcomeUnknownException.class,
          SocketException.class,
          EOFException.class,
          InterruptedIOException.class,
          HttpTimeoutException.class,
          TimeoutException.class,
          InterruptedException.class);

  private LostAnswers() {}

  /** Why the outcome is unknown, if {@code thrown} or one of its causes says that it is. */
  public static Optional<String> in(Throwable thrown) {
    return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
        .limit(MAX_CAUSES)
        .filter(cause -> isAny(cause, MAY_HAVE_ARRIVED) && !isAny(cause, NEVER_ARRIVED))
        .findFirst()
        .map(
            cause ->
                cause instanceof OutcomeUnknownException
                    ? "the tool could not tell: " + cause.getMessage()
                    : "the tool's answer was lost to " + cause.getClass().getName());
  }

  private static boolean isAny(Throwable thrown, List<Class<?>> types) {
    return types.stream().anyMatch(type -> type.isInstance(thrown));
  }
}
