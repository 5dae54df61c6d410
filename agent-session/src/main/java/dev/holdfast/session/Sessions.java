package dev.holdfast.session;

/** The sessions of one agent. */
@FunctionalInterface
public interface Sessions<I, O> {
  /** A handle on the session of this name, which comes into being with its first request. */
  Session<I, O> get(String name);
}
