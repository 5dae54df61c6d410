package dev.holdfast.app.cli;

import dev.holdfast.operator.desk.Desk;
import dev.holdfast.session.SessionId;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "cancel", description = "End a session's unfinished turn, after its compensations.")
final class CancelCommand extends ActionCommand {
  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      description = "Recorded, and given to the caller.")
  private String reason = "";

  @Override
  String act(Desk desk, SessionId id) {
    desk.cancel(id, operator, reason);
    return "cancelled; the turn ends when its agent next runs";
  }
}
