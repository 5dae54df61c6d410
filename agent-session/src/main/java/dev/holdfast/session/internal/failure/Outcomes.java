package dev.holdfast.session.internal.failure;

import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.UnusableResultException;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.net.http.HttpConnectTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Decides whether an effect whose tool threw was not performed. Every other exception leaves it in
 * doubt, since no list of the ways to lose an answer can be complete.
 */
public final class Outcomes {
  private static final List<Class<?>> NO_CONNECTION =
      List.of(
          ConnectException.class,
          NoRouteToHostException.class,
          BindException.class,
          UnknownHostException.class,
          UnresolvedAddressException.class,
          HttpConnectTimeoutException.class);
  private static final String APACHE_NO_CONNECTION =
      "org.apache.hc.client5.http.ConnectTimeoutException";

  private Outcomes() {}

  /** The outermost link of the chain of causes that says anything decides. */
  public static boolean notPerformed(Exception thrown, Predicate<Exception> declaredClean) {
    List<Throwable> chain = Causes.of(thrown);
    for (int depth = 0; depth < chain.size(); depth++) {
      Throwable link = chain.get(depth);
      if (link instanceof NotPerformedException) {
        return true;
      }
      if (link instanceof OutcomeUnknownException
          || link instanceof UnusableResultException
          // What lies below is about one call of another session, and not about this tool.
          || (link instanceof SessionException && !isDeclared(link, declaredClean))) {
        return false;
      }
      if (madeNoConnection(link) || wasRefused(link)) {
        // A client that tried again by itself keeps its earlier failures as suppressed ones.
        return chain.stream()
            .flatMap(each -> Stream.of(each.getSuppressed()))
            .noneMatch(earlier -> earlier instanceof IOException && !madeNoConnection(earlier));
      }
      if (isDeclared(link, declaredClean)) {
        return !hidesLostAnswer(chain.subList(depth + 1, chain.size()), declaredClean);
      }
    }
    return false;
  }

  /** Why an effect is in doubt after {@code thrown}, and the way out. It quotes no message. */
  public static String doubt(Throwable thrown) {
    String threw = "its tool threw " + thrown.getClass().getName();
    return thrown instanceof Error || thrown instanceof OutcomeUnknownException
        ? threw
        : threw
            + " (if that always means that nothing happened, add .cleanOn("
            + thrown.getClass().getSimpleName()
            + ".class) to the call, the tool's policy or the agent)";
  }

  /** The HTTP status behind {@code thrown}, if a known client gives one. */
  public static Optional<Integer> status(Throwable thrown) {
    return Causes.of(thrown).stream()
        .flatMap(link -> ClientErrors.status(link).stream())
        .findFirst();
  }

  /** How long the receiver asked to be left alone. */
  public static Duration retryAfter(Throwable thrown) {
    return Causes.of(thrown).stream()
        .flatMap(link ->
            (link instanceof NotPerformedException notPerformed
                    ? notPerformed.retryAfter()
                    : ClientErrors.retryAfter(link))
                .stream())
        .findFirst()
        .orElse(Duration.ZERO);
  }

  /** A wrapper that was declared clean, such as IllegalStateException, can hold a timeout. */
  private static boolean hidesLostAnswer(
      List<Throwable> causes, Predicate<Exception> declaredClean) {
    for (Throwable cause : causes) {
      if (cause instanceof NotPerformedException || madeNoConnection(cause) || wasRefused(cause)) {
        return false;
      }
      if (cause instanceof OutcomeUnknownException
          || ((cause instanceof IOException
                  || cause instanceof TimeoutException
                  || cause instanceof InterruptedException
                  || cause instanceof SessionException
                  || isLostDatabase(cause)
                  || ClientErrors.status(cause).isPresent())
              && !isDeclared(cause, declaredClean))) {
        return true;
      }
    }
    return false;
  }

  /** Whether a database went away or did not answer, as against refusing something. */
  public static boolean lostTheDatabase(Throwable thrown) {
    return Causes.of(thrown).stream().anyMatch(Outcomes::isLostDatabase);
  }

  private static boolean isLostDatabase(Throwable link) {
    return link instanceof SQLTimeoutException
        || link instanceof SQLTransientConnectionException
        || link instanceof SQLNonTransientConnectionException
        || link instanceof SQLRecoverableException
        || (link instanceof SQLException sql
            && String.valueOf(sql.getSQLState()).matches("(08|57P).*"));
  }

  private static boolean madeNoConnection(Throwable link) {
    return NO_CONNECTION.stream().anyMatch(type -> type.isInstance(link))
        || link.getClass().getName().equals(APACHE_NO_CONNECTION);
  }

  /** After a 408 the request may have been read, and a 409 may be about its own earlier copy. */
  private static boolean wasRefused(Throwable link) {
    return ClientErrors.status(link)
        .filter(status -> status / 100 == 4 && status != 408 && status != 409)
        .isPresent();
  }

  private static boolean isDeclared(Throwable link, Predicate<Exception> declaredClean) {
    return link instanceof Exception exception && holds(declaredClean, exception);
  }

  /** A user's predicate that throws has not said yes. */
  public static boolean holds(Predicate<Exception> predicate, Exception thrown) {
    try {
      return predicate.test(thrown);
    } catch (RuntimeException e) {
      return false;
    }
  }
}
