package dev.holdfast.app.cli;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.operator.admin.Admin;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "repair", description = "Audit the store, and repair all that can be proved.")
final class RepairCommand extends AdminCommand {
  @Option(
      names = "--from",
      paramLabel = "STORE",
      description = "A backup to draw on, after the CRC search and the mirror.")
  private @Nullable String backup;

  @Option(
      names = "--accept-head",
      paramLabel = "ID",
      description =
          "Instead, confirm that this quarantined session ends at its last intact record, or at the last that --from holds. Whatever followed is given up.")
  private @Nullable String accepted;

  @Option(
      names = "--rewrite",
      description =
          "Rewrite a table with a faulty page or index, even if that blocks it for long or drops unreadable rows.")
  private boolean rewrite;

  @Option(
      names = "--waive-mirror",
      description =
          "Instead, let sessions go on although the database was away and the mirror cannot be compared.")
  private boolean waiveMirror;

  RepairCommand() {
    super(Need.WRITE);
  }

  @Override
  int run(Admin admin) {
    if (waiveMirror) {
      admin.waiveMirror(System.getProperty("user.name"));
      report(
          Map.of("waived", true),
          () ->
              "Sessions go on without the mirror. If the database went back in time, what it forgot can be done again.");
      return Exit.FINE;
    }
    List<Receipt> receipts =
        accepted != null
            ? List.of(
                admin.acceptHead(
                    streamNamed(admin, accepted), System.getProperty("user.name"), backup))
            : withProgress(
                "Auditing",
                -1,
                progress ->
                    rewrite
                        ? admin.repairWithRewrite(backup, progress)
                        : admin.repair(backup, progress));
    receipts.forEach(receipt -> report(receipt, () -> describe(receipt)));
    long left =
        receipts.stream().filter(receipt -> receipt.outcome() == Outcome.UNREPAIRED).count();
    if (!json) {
      print(
          receipts.isEmpty()
              ? "No damage."
              : (receipts.size() - left)
                  + " of "
                  + count(receipts.size(), "finding")
                  + " dealt with."
                  + (left == 0
                      ? ""
                      : " For the rest, repair --from a backup, or fork the session from an intact turn."));
    }
    return left == 0 ? Exit.FINE : Exit.DAMAGED_OR_UNFINISHED;
  }
}
