package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.persistence.BackupReport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "backup",
    description = "Copy the store, as of one moment, to a new verified H2 store.")
final class BackupCommand extends AdminCommand {
  @Parameters(paramLabel = "FOLDER", description = "Must not exist yet.")
  private String folder = "";

  BackupCommand() {
    super(Need.READ);
  }

  @Override
  int run(Admin admin) {
    BackupReport report = withProgress("Copying", -1, progress -> admin.backup(folder, progress));
    report(
        report,
        () ->
            "Backed up "
                + count(report.streams(), "stream")
                + ", "
                + count(report.events(), "event")
                + " and "
                + count(report.snapshots(), "snapshot")
                + " to "
                + folder
                + ", verified.");
    report
        .damaged()
        .forEach(stream ->
            warn("holdfast: " + stream + " is damaged, and stays quarantined in the backup"));
    return report.damaged().isEmpty() ? Exit.FINE : Exit.DAMAGED_OR_UNFINISHED;
  }
}
