package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "replay",
    description = "Fold a session to any record, from a snapshot and from the start, and compare.")
final class ReplayCommand extends AdminCommand {
  @Parameters(paramLabel = "ID", description = "The session.")
  private String session = "";

  @Option(
      names = "--to",
      paramLabel = "SEQ",
      description = "The last record to fold. Default: all.")
  private @Nullable Long to;

  ReplayCommand() {
    super(Need.READ);
  }

  @Override
  int run(Admin admin) {
    Admin.Replay replay =
        admin.replay(sessionNamed(admin, session), to == null ? Long.MAX_VALUE : Math.max(0, to));
    if (to != null && to != replay.sequence()) {
      throw new IllegalArgumentException("Session " + replay.id() + " has no record " + to);
    }
    if (json) {
      printJson(replay);
    } else {
      print(
          replay.id()
              + " after record "
              + replay.sequence()
              + ": "
              + count(replay.turns(), "turn")
              + ", state "
              + replay.digest());
      print(
          !replay.parity()
              ? "Parity: FAILED. The snapshot at record "
                  + replay.snapshotSequence()
                  + " and the records disagree."
              : replay.snapshotSequence() == 0
                  ? "Parity: every turn folds to the digest that it recorded. No snapshot precedes this record."
                  : "Parity: the fold from the snapshot at record "
                      + replay.snapshotSequence()
                      + " and the fold from the start are identical, bit for bit.");
      printIndentedJson(replay.state());
    }
    return replay.parity() ? Exit.FINE : Exit.DAMAGED_OR_UNFINISHED;
  }
}
