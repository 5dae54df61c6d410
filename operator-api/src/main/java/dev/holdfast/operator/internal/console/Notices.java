package dev.holdfast.operator.internal.console;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.session.SessionStatus;
import j2html.tags.DomContent;
import java.util.Optional;

/**
 * Tells what an action came to, from how its session stands now. A link can choose among these
 * words, but not add any.
 */
record Notices(Admin.Detail detail, boolean unhosted) {
  DomContent after(Exchange exchange) {
    return exchange
        .query("done")
        .flatMap(Action::at)
        .map(action -> after(action, exchange.query("resent")))
        .orElse(Parts.NOTHING);
  }

  private DomContent after(Action action, Optional<String> resent) {
    SessionStatus status = detail.summary().status();
    return switch (action) {
      case RESOLVE ->
          resent
              .map(this::afterResending)
              .orElseGet(() -> told("Your word on the effect is recorded."));
      case APPROVE -> told("Your answer is recorded.");
      case CANCEL ->
          switch (status) {
            case IDLE -> told("The turn was cancelled, and has ended.");
            case IN_DOUBT ->
                Parts.notice(
                    "warn",
                    "The turn is cancelled, but cannot end until its effect in doubt is settled.");
            default -> told("The turn is cancelled, and ends after its compensations.");
          };
      case WITHDRAW -> told("The request is withdrawn.");
      case RESUME ->
          status == SessionStatus.STUCK || detail.failure() != null
              ? Parts.notice("warn", "The turn ran again, and got no further.")
              : told("The turn is resumed.");
      case FORK -> told("This is the new session.");
      case REPAIR, ACCEPT_HEAD ->
          status == SessionStatus.QUARANTINED
              ? Parts.notice(
                  "bad",
                  "The session is still damaged. Repair it from a backup, or fork it from an intact turn.")
              : told(
                  action == Action.REPAIR
                      ? "The session is whole."
                      : "The session now ends at its last intact record.");
      default -> Parts.NOTHING;
    };
  }

  private DomContent afterResending(String callId) {
    return detail.pending().stream()
        .filter(call -> withoutAttempt(call.id()).equals(withoutAttempt(callId)))
        .findFirst()
        .map(call ->
            call.doubt() != null
                ? Parts.notice(
                    "warn",
                    "It was sent again, and is in doubt again. Its receiver may still be down.")
                : told(
                    unhosted
                        ? "It will be sent again once a node hosts its agent."
                        : "It is being sent again."))
        .orElseGet(() -> told("It is no longer in doubt. The conversation shows how it ended."));
  }

  private static String withoutAttempt(String callId) {
    return callId.replaceFirst("@.*", "");
  }

  private static DomContent told(String words) {
    return Parts.notice("ask", words);
  }
}
