package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.SessionId;
import picocli.CommandLine.Command;

@Command(
    name = "erase",
    description = "Remove a session for good. Backups and forks keep their copies.")
final class EraseCommand extends ActionCommand {
  @Override
  String act(Admin admin, SessionId id) {
    admin.erase(id, by.name);
    return "erased";
  }
}
