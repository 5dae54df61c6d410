package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.archive.HaltedCall;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "doubts",
    description = "List the effects in doubt, with their tool, key and cause.")
final class DoubtsCommand extends AdminCommand {
  @Mixin final DoubtSelection selection = new DoubtSelection();

  @Option(names = "--keys", description = "Print only their idempotency keys, one a line.")
  private boolean onlyKeys;

  DoubtsCommand() {
    super(Need.READ);
  }

  @Override
  int run(Admin admin) {
    for (HaltedCall effect : selection.in(admin)) {
      if (onlyKeys) {
        report(String.valueOf(effect.key()), () -> String.valueOf(effect.key()));
      } else {
        report(
            effect,
            () ->
                "%s  %s  %s  %s  call %s  (%s)"
                    .formatted(
                        effect.since(),
                        effect.key(),
                        effect.tool(),
                        effect.session(),
                        effect.call(),
                        effect.cause()));
      }
    }
    return Exit.FINE;
  }
}
