package dev.holdfast.session.internal.chat;

import dev.holdfast.session.chat.AnswerCutException;
import dev.holdfast.session.internal.failure.Causes;
import dev.holdfast.session.internal.failure.Outcomes;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Pattern;

/** Sorts a model's failures, for the clients of either library. */
public final class ModelErrors {
  /** Providers have no code for it, only their own words. */
  private static final Pattern TOO_LONG =
      Pattern.compile(
          "(?i)context.?(length|window|size|limit)|too (long|large|many tokens)|maximum (number of|prompt|context)|token count|reduce the length");

  /** The libraries' own names for a failure that may pass. */
  private static final Pattern PASSING =
      Pattern.compile(
          "(?!Non).*(Retriable|Retryable|TransientAi|IoException|SseException|StreamingException|InternalServer|RateLimit|Timeout|UnresolvedModelServer).*");

  private ModelErrors() {}

  /** Whether a later attempt may well succeed. */
  public static boolean mayPass(Exception thrown) {
    return !isFinal(thrown)
        && (Outcomes.status(thrown).isPresent()
            || Causes.of(thrown).stream()
                .anyMatch(link ->
                    link instanceof IOException
                        || PASSING.matcher(link.getClass().getSimpleName()).matches()));
  }

  /** Whether the same request would fail again. */
  public static boolean isFinal(Exception thrown) {
    return thrown instanceof AnswerCutException
        || Outcomes.status(thrown)
            .filter(status -> status / 100 == 4 && status != 408 && status != 409 && status != 429)
            .isPresent();
  }

  /** Whether the provider objects to the request itself, and not to its sender. */
  static boolean refusesPrompt(Exception thrown) {
    return Outcomes.status(thrown)
        .filter(status -> status == 400 || status == 413 || status == 422)
        .isPresent();
  }

  static boolean isTooLong(Exception thrown) {
    return Outcomes.status(thrown).equals(Optional.of(413))
        || Causes.of(thrown).stream()
            .anyMatch(link -> TOO_LONG.matcher(Causes.message(link)).find());
  }
}
