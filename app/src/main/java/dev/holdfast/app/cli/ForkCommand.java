package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.SessionId;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "fork", description = "Start a new session from an intact turn of another.")
final class ForkCommand extends ActionCommand {
  @Parameters(
      index = "1",
      paramLabel = "NAME",
      description = "The new session's name, without its agent.")
  private String name = "";

  @Option(
      names = "--turn",
      paramLabel = "N",
      required = true,
      description = "The last turn that the fork keeps.")
  private long turn;

  @Override
  String act(Admin admin, SessionId id) {
    return "forked at turn " + turn + " as " + admin.fork(id, turn, name, by.name);
  }
}
