package dev.holdfast.operator.admin;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.session.Resolution;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The names by which the API and the console know each {@link Resolution}. */
public enum Outcome {
  DONE,
  FAILED,
  NOT_PERFORMED,
  RETRY;

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public static Outcome named(String label) {
    return Stream.of(values())
        .filter(outcome -> outcome.label().equals(label))
        .findFirst()
        .orElseThrow(() ->
            new IllegalArgumentException("The outcome is done, failed, not-performed or retry"));
  }

  public static Outcome of(Resolution resolution) {
    return switch (resolution) {
      case Resolution.Happened _ -> DONE;
      case Resolution.Failed _ -> FAILED;
      case Resolution.NotPerformed _ -> NOT_PERFORMED;
      case Resolution.SendAgain _ -> RETRY;
    };
  }

  public Resolution resolution(Supplier<JsonNode> result, Supplier<String> reason) {
    return switch (this) {
      case DONE -> new Resolution.Happened(result.get());
      case FAILED -> new Resolution.Failed(reason.get());
      case NOT_PERFORMED -> new Resolution.NotPerformed();
      case RETRY -> new Resolution.SendAgain();
    };
  }

  public boolean sendsAgain() {
    return this == NOT_PERFORMED || this == RETRY;
  }
}
