package dev.holdfast.session;

import java.util.regex.Pattern;

/**
 * A bound on calls, shared by all that name it, on every process of a store. A call waits for a
 * place under it before anything is recorded or sent.
 *
 * @param places how many calls may run at once or, with {@code isRate}, begin in any second
 */
public record Limit(String name, int places, boolean isRate) {
  private static final Pattern NAME = Pattern.compile("[\\w.:/-]{1,100}");
  private static final int MAX_PLACES = 100_000;

  public Limit {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "A limit's name has 1 to 100 letters, digits, and any of . : / - _");
    }
    if (places < 1 || places > MAX_PLACES) {
      throw new IllegalArgumentException(
          "Limit " + name + " must allow 1 to " + MAX_PLACES + " calls");
    }
  }

  public static Limit atOnce(String name, int calls) {
    return new Limit(name, calls, false);
  }

  public static Limit perSecond(String name, int calls) {
    return new Limit(name, calls, true);
  }

  /** Equal for limits that share their places. One name can have a limit of each kind. */
  public String key() {
    return name + (isRate ? " per second" : " at once");
  }

  /** How a limit is being used, over all processes. */
  public record Usage(String key, int places, int taken, int waiting) {}
}
