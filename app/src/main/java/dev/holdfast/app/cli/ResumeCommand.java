package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.SessionId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "resume",
    description = "Go on with a session's last turn from its failed call, or run a stuck turn now.")
final class ResumeCommand extends ActionCommand {
  @Option(names = "--turn", paramLabel = "N", description = "Refuse unless this is the last turn.")
  private @Nullable Long turn;

  @Override
  String act(Admin admin, SessionId id) {
    long named = turn == null ? admin.detail(id).currentTurn() : turn;
    admin.resume(id, named, by.name);
    return "turn " + named + " resumed; it goes on when its agent next runs";
  }
}
