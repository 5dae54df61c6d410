package dev.holdfast.app.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.admin.Admin;
import dev.holdfast.operator.admin.Views;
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

  static final class Verdict {
    @Option(
        names = "--done",
        paramLabel = "JSON",
        arity = "0..1",
        fallbackValue = "null",
        description = "It happened, with this result. Default: null.")
    @Nullable String done;

    @Option(
        names = "--failed",
        paramLabel = "REASON",
        description = "It did not happen, and should not.")
    @Nullable String failed;

    @Option(
        names = "--not-performed",
        description = "It did not happen. Send it, with the same key.")
    boolean notPerformed;

    @Option(
        names = "--retry",
        description =
            "Send it again, with the same key. It stays in doubt until it gives a result.")
    boolean retry;
  }

  @Override
  String act(Admin admin, SessionId id) {
    Resolution resolution =
        verdict.done != null
            ? new Resolution.Happened(parse(verdict.done))
            : verdict.failed != null
                ? new Resolution.Failed(verdict.failed)
                : verdict.notPerformed ? new Resolution.NotPerformed() : new Resolution.SendAgain();
    String callId = callId(admin, id, call, pending -> pending.doubt() != null, "effect in doubt");
    admin.resolve(id, callId, resolution, operator);
    return "effect "
        + callId
        + (verdict.retry || verdict.notPerformed
            ? " will be sent again"
            : verdict.done != null ? " is done" : " has failed");
  }

  private static JsonNode parse(String json) {
    try {
      return Views.JSON.readValue(json, JsonNode.class);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(
          "--done takes JSON, so a string needs its quotes: " + e.getOriginalMessage(), e);
    }
  }
}
