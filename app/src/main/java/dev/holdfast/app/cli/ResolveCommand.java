package dev.holdfast.app.cli;

import dev.holdfast.operator.admin.Admin;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionId;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "resolve", description = "Say what became of an effect in doubt.")
final class ResolveCommand extends ActionCommand {
  @Option(
      names = "--call",
      paramLabel = "CALL",
      description = "The effect, as show names it. Default: the only one in doubt.")
  private @Nullable String call;

  @ArgGroup(multiplicity = "1")
  private Verdict verdict = new Verdict();

  @Override
  String act(Admin admin, SessionId id) {
    Resolution resolution = verdict.resolution();
    String callId = callId(admin, id, call, pending -> pending.doubt() != null, "effect in doubt");
    admin.resolve(id, callId, resolution, by.name);
    return "effect "
        + callId
        + (verdict.retry || verdict.notPerformed
            ? " will be sent again"
            : verdict.done != null ? " is done" : " has failed");
  }
}
