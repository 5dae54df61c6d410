package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.Approval;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.archive.PendingCall;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "approve", description = "Answer a request for approval.")
final class ApproveCommand extends ActionCommand {
  @Option(
      names = "--call",
      paramLabel = "CALL",
      description = "The request, as show names it. Default: the only one.")
  private @Nullable String call;

  @Option(names = "--deny", description = "Answer no.")
  private boolean deny;

  @Option(
      names = "--comment",
      paramLabel = "TEXT",
      description = "Passed to the agent with the answer.")
  private String comment = "";

  @Override
  String act(Admin admin, SessionId id) {
    String callId =
        callId(
            admin,
            id,
            call,
            pending -> pending.kind() == PendingCall.Kind.APPROVAL,
            "request for approval");
    admin.answer(id, callId, new Approval(!deny, by.name, comment));
    return callId + (deny ? " denied" : " approved");
  }
}
