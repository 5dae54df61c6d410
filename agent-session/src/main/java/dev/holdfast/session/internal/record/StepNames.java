package dev.holdfast.session.internal.record;

import dev.holdfast.session.internal.json.Json;

/**
 * The names of the steps that Holdfast records for an agent. They are stored, so they never change.
 */
public final class StepNames {
  public static final String NOW = "now";
  public static final String RANDOM = "random";
  public static final String NEW_ID = "new-id";
  public static final String FIND_TOOLS = "find-tools";
  public static final String MODEL = "model";

  private StepNames() {}

  /** An agent's own step named {@code now}, say, is told apart by having an input. */
  public static boolean isBookkeeping(Entry.Called step) {
    return switch (step.name()) {
      case NOW, RANDOM, NEW_ID -> step.input().sameAs(Json.ofNull());
      case FIND_TOOLS -> true;
      default -> false;
    };
  }
}
