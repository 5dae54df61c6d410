package dev.holdfast.app.cli;

import dev.holdfast.persistence.RebuildReport;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "rebuild",
    description =
        "Make a store that cannot be opened or audited anew, from its mirror or a backup. Stop its nodes first.")
final class RebuildCommand extends BaseCommand {
  @Mixin private final StoreOptions store = new StoreOptions();

  @Option(names = "--from", paramLabel = "STORE", description = "A backup, in place of the mirror.")
  private @Nullable String backup;

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Override
  public Integer call() {
    RebuildReport report =
        withProgress(
            "Copying",
            -1,
            progress ->
                Store.rebuild(
                    store.settings(), backup == null ? null : StoreLocation.of(backup), progress));
    if (json) {
      printJson(report);
    } else {
      print(
          "Rebuilt "
              + count(report.streams(), "stream")
              + " and "
              + count(report.events(), "event")
              + "."
              + (report.movedTo() == null
                  ? ""
                  : " The damaged store is kept in "
                      + report.movedTo()
                      + "; delete it when you no longer need it."));
      report
          .damaged()
          .forEach(stream ->
              warn("holdfast: " + stream + " is damaged in the copy too, and is quarantined"));
    }
    return report.damaged().isEmpty() ? Exit.FINE : Exit.DAMAGED_OR_UNFINISHED;
  }
}
