package dev.holdfast.session.internal.limit;

import dev.holdfast.session.Limit;

/** One call's claim to a place under one limit. Safe from any thread. */
public interface Ticket {
  boolean isGranted();

  /** The call is being made now. */
  void begin();

  /** The call is over, or will not be made. Closing it again does nothing. */
  void close();

  /** Hands out tickets, first come first served. */
  interface Source {
    /** {@code granted} runs if the place comes later, and must be brief. */
    Ticket request(Limit limit, Runnable granted);
  }
}
