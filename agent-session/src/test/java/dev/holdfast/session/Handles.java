package dev.holdfast.session;

/** Handles with no node, which a turn can still ask, since it needs only their ids and types. */
public final class Handles {
  private Handles() {}

  public static Session<String, String> of(SessionId id) {
    return new Session<>(null, id, String.class, String.class);
  }
}
