package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.SessionId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "cancel", description = "End a session's unfinished turn, after its compensations.")
final class CancelCommand extends ActionCommand {
  @Option(
      names = "--turn",
      paramLabel = "N",
      description = "Refuse unless this is the unfinished turn.")
  private @Nullable Long turn;

  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      description = "Recorded, and given to the caller.")
  private String reason = "";

  @Override
  String act(Admin admin, SessionId id) {
    long named = turn == null ? admin.detail(id).currentTurn() : turn;
    admin.cancel(id, named, by.name, reason);
    return "turn " + named + " cancelled; it ends when its agent next runs";
  }
}
