package dev.holdfast.app.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.operator.admin.Views;
import dev.holdfast.session.Resolution;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say what became of an effect in doubt. */
final class Verdict {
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

  @Option(names = "--not-performed", description = "It did not happen. Send it, with the same key.")
  boolean notPerformed;

  @Option(
      names = "--retry",
      description = "Send it again, with the same key. It stays in doubt until it gives a result.")
  boolean retry;

  Resolution resolution() {
    if (done != null) {
      return new Resolution.Happened(parse(done));
    }
    if (failed != null) {
      return new Resolution.Failed(failed);
    }
    return notPerformed ? new Resolution.NotPerformed() : new Resolution.SendAgain();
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
