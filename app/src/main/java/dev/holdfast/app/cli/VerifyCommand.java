package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.persistence.VerifyReport;
import picocli.CommandLine.Command;

@Command(name = "verify", description = "Audit every record of the store. Never writes.")
final class VerifyCommand extends AdminCommand {
  VerifyCommand() {
    super(Need.READ);
  }

  @Override
  int run(Admin admin) {
    VerifyReport report = withProgress("Verifying", -1, admin::verify);
    if (!json) {
      report.damage().forEach(receipt -> print(describe(receipt)));
    }
    report(
        report,
        () ->
            "Checked "
                + count(report.streams(), "stream")
                + ", "
                + count(report.events(), "event")
                + " and "
                + count(report.snapshots(), "snapshot")
                + ": "
                + (report.isClean()
                    ? "no damage."
                    : count(report.damage().size(), "finding") + ". Run holdfast repair."));
    if (report.mirrorProblem() != null) {
      warn("holdfast: the mirror was not compared: " + report.mirrorProblem());
    }
    return !report.isClean()
        ? Exit.DAMAGED_OR_UNFINISHED
        : report.mirrorProblem() != null ? Exit.UNAVAILABLE : Exit.FINE;
  }
}
