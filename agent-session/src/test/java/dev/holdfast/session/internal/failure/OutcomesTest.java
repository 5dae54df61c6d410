package dev.holdfast.session.internal.failure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.session.Failure;
import dev.holdfast.session.HttpStatusException;
import dev.holdfast.session.NotPerformedException;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.UnusableResultException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class OutcomesTest {
  private static boolean clean(Exception thrown) {
    return Outcomes.notPerformed(thrown, any -> false);
  }

  private static boolean cleanIfDeclared(Exception thrown) {
    return Outcomes.notPerformed(thrown, IllegalStateException.class::isInstance);
  }

  @Test
  void theOutermostLinkThatSaysAnythingDecides() {
    assertThat(clean(new IllegalStateException())).isFalse();
    assertThat(clean(new RuntimeException(new UnknownHostException()))).isTrue();
    assertThat(clean(new OutcomeUnknownException("second of two", new ConnectException())))
        .isFalse();
    assertThat(clean(new NotPerformedException("the look-up before it", new TimeoutException())))
        .isTrue();
    assertThat(clean(new UnusableResultException("pay", Failure.of(new ConnectException()))))
        .isFalse();
  }

  @Test
  void aDeclarationDoesNotCoverALostAnswerInsideIt() {
    assertThat(cleanIfDeclared(new RuntimeException(new IllegalStateException("No funds"))))
        .isTrue();
    for (Exception lost :
        List.of(
            new TimeoutException(),
            new SQLTimeoutException(),
            new SQLException("", "08006"),
            new SessionException.Unanswered(""))) {
      assertThat(cleanIfDeclared(new IllegalStateException(lost))).isFalse();
    }
    assertThat(cleanIfDeclared(new IllegalStateException(new HttpStatusException(502, null))))
        .isFalse();
    assertThat(cleanIfDeclared(new IllegalStateException(new ConnectException()))).isTrue();
    assertThat(
            Outcomes.notPerformed(new IllegalStateException(), any -> any.getMessage().isEmpty()))
        .isFalse();
  }

  @Test
  void declaringEverythingCleanStillLeavesATimeoutInDoubt() {
    assertThat(
            Outcomes.notPerformed(new IllegalStateException(), RuntimeException.class::isInstance))
        .isTrue();
    assertThat(
            Outcomes.notPerformed(
                new UncheckedIOException(new java.net.SocketTimeoutException()),
                RuntimeException.class::isInstance))
        .isFalse();
  }

  @Test
  void aRefusedResendDoesNotHideTheClientsFirstAttempt() {
    ConnectException refused = new ConnectException();
    refused.addSuppressed(new IOException("unexpected end of stream"));
    assertThat(clean(refused)).isFalse();
  }

  @Test
  void retryAfterIsSecondsOrADate() {
    String date =
        DateTimeFormatter.RFC_1123_DATE_TIME.format(ZonedDateTime.now(ZoneOffset.UTC).plusHours(2));
    assertThat(Outcomes.retryAfter(new HttpStatusException(429, date)))
        .isBetween(Duration.ofHours(1), Duration.ofHours(2));
    assertThat(Outcomes.retryAfter(new HttpStatusException(429, " 20 "))).hasSeconds(20);
    assertThat(Outcomes.retryAfter(new HttpStatusException(429, "soon"))).isZero();
  }

  @Test
  void oddExceptionsAreRecorded() {
    Exception first = new Exception("first");
    first.initCause(new Exception("second", first));
    assertThat(clean(first)).isFalse();
    assertThat(Failure.of(first).cause().message()).isEqualTo("second");

    Exception deep = new IOException("root");
    for (int link = 0; link < 50; link++) {
      deep = new Exception("wrapper", deep);
    }
    assertThat(Failure.of(deep).toThrowable()).hasRootCauseMessage("java.io.IOException: root");

    class Mute extends Exception {
      private static final long serialVersionUID = 1;

      @Override
      public String getMessage() {
        throw new UnsupportedOperationException();
      }
    }
    assertThat(Failure.of(new Mute()).message()).contains("UnsupportedOperationException");
  }
}
