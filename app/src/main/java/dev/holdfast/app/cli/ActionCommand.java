package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.PendingCall;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** An operator's action on one session. */
abstract class ActionCommand extends AdminCommand {
  @Parameters(index = "0", paramLabel = "ID", description = "The session.")
  private String session = "";

  @Mixin final OperatorOption by = new OperatorOption();

  ActionCommand() {
    super(Need.NODE);
  }

  /** Returns what was done, in a few words. */
  abstract String act(Admin admin, SessionId id);

  @Override
  final int run(Admin admin) {
    SessionId id = sessionNamed(admin, session);
    String done = act(admin, id);
    report(Map.of("id", id, "done", done), () -> id + ": " + done);
    return Exit.FINE;
  }

  /** The call that was named, or else the only one that fits. */
  static String callId(
      Admin admin, SessionId id, @Nullable String named, Predicate<PendingCall> fits, String what) {
    if (named != null) {
      return named;
    }
    Admin.Detail detail = admin.detail(id);
    if (detail.summary().status() == SessionStatus.QUARANTINED) {
      throw new SessionException.Quarantined(
          "Session " + id + " is quarantined: " + detail.summary().damage());
    }
    List<String> ids = detail.pending().stream().filter(fits).map(PendingCall::id).toList();
    if (ids.size() != 1) {
      throw new IllegalArgumentException(
          ids.isEmpty()
              ? "Session " + id + " has no " + what
              : "Session "
                  + id
                  + " has more than one "
                  + what
                  + ". Name one of "
                  + ids
                  + " with --call.");
    }
    return ids.get(0);
  }
}
