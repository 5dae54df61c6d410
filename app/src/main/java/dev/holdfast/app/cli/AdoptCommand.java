package dev.holdfast.app.cli;

import dev.holdfast.persistence.AdoptionReport;
import dev.holdfast.persistence.Store;
import java.util.HashSet;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "adopt",
    description =
        "Seal, in place, a database that pekko-persistence-jdbc wrote. Stop its writers first.")
final class AdoptCommand extends BaseCommand {
  @Mixin private final StoreOptions store = new StoreOptions();

  @Option(
      names = "--accept-gap",
      paramLabel = "STREAM",
      description = "Seal this stream although events are missing from it. Repeatable.")
  private Set<String> acceptedGaps = new HashSet<>();

  @Option(names = "--json", description = "Print JSON.")
  private boolean json;

  @Override
  public Integer call() {
    AdoptionReport report =
        withProgress(
            "Sealing", -1, progress -> Store.adopt(store.settings(), acceptedGaps, progress));
    if (json) {
      printJson(report);
    } else {
      report
          .gaps()
          .forEach(gap ->
              print(
                  gap.streamId()
                      + "  lacks events "
                      + gap.first()
                      + " to "
                      + gap.last()
                      + ", and is quarantined. If that is harmless, adopt it with --accept-gap."));
      print(
          "Sealed "
              + count(report.streams(), "stream")
              + ", "
              + count(report.events(), "event")
              + " and "
              + count(report.snapshots(), "snapshot")
              + ".");
    }
    return report.gaps().isEmpty() ? Exit.FINE : Exit.DAMAGED_OR_UNFINISHED;
  }
}
