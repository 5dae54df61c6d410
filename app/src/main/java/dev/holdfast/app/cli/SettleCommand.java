package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.Resolution;
import java.util.List;
import java.util.stream.Gatherers;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "settle",
    description = "Say what became of many effects in doubt, chosen by tool, cause or key.")
final class SettleCommand extends AdminCommand {
  /** So many fit a request's body, whatever their sessions' names. */
  private static final int BATCH = 500;

  @Mixin final DoubtSelection selection = new DoubtSelection();
  @Mixin final OperatorOption by = new OperatorOption();

  @ArgGroup(multiplicity = "1")
  private Verdict verdict = new Verdict();

  SettleCommand() {
    super(Need.NODE);
  }

  @Override
  int run(Admin admin) {
    if (!selection.isGiven()) {
      throw new IllegalArgumentException(
          "Choose the effects with --tool, --cause or --key. holdfast doubts lists them.");
    }
    Resolution resolution = verdict.resolution();
    List<Admin.Effect> effects =
        selection.in(admin).stream()
            .map(effect -> new Admin.Effect(effect.session(), effect.call()))
            .toList();
    if (effects.isEmpty()) {
      throw new IllegalArgumentException("No effect in doubt matches");
    }
    List<Admin.Unsettled> unsettled =
        effects.stream()
            .gather(Gatherers.windowFixed(BATCH))
            .flatMap(batch -> admin.resolveAll(batch, resolution, by.name).unsettled().stream())
            .toList();
    int settled = effects.size() - unsettled.size();
    report(new Admin.Settled(settled, unsettled), () -> "Settled " + count(settled, "effect"));
    unsettled.forEach(effect -> warn("holdfast: " + effect.why()));
    return unsettled.isEmpty() ? Exit.FINE : Exit.DAMAGED_OR_UNFINISHED;
  }
}
