package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.SessionSummary;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "sessions", description = "List sessions and their status.")
final class SessionsCommand extends AdminCommand {
  @Parameters(arity = "0..1", paramLabel = "PREFIX", description = "Only ids that start like this.")
  private String prefix = "";

  @Option(
      names = "--status",
      paramLabel = "STATUS",
      description =
          "Only idle, running, waiting, awaiting-approval, in-doubt, diverged, stuck, quarantined or erased.")
  private @Nullable String status;

  SessionsCommand() {
    super(Need.READ);
  }

  @Override
  int run(Admin admin) {
    SessionStatus wanted =
        status == null
            ? null
            : SessionStatus.ofLabel(status)
                .orElseThrow(() -> new IllegalArgumentException("There is no status " + status));
    if (!json) {
      print(row("STATUS", "RECORDS", "UPDATED", "SESSION"));
    }
    Consumer<SessionSummary> show =
        session ->
            report(
                session,
                () ->
                    row(
                        session.status().label(),
                        session.records(),
                        session.updatedAt(),
                        session.id()
                            + (session.damage() == null ? "" : "  (" + session.damage() + ")")
                            + (session.stuckOn() == null ? "" : "  (" + session.stuckOn() + ")")));
    forEachSession(admin, wanted, prefix, show);
    return Exit.FINE;
  }

  private static String row(Object... cells) {
    return "%-17s %8s  %-24s  %s".formatted(cells);
  }
}
