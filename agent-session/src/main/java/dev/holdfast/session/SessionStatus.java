package dev.holdfast.session;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a session is doing. */
public enum SessionStatus {
  /** Between turns. */
  IDLE,
  /** In a turn, or about to begin a queued one. It resumes by itself if its node was lost. */
  RUNNING,
  /** Waiting for a timer, a signal, a retry, a child or a place under a limit. */
  WAITING,
  AWAITING_APPROVAL,
  /** Parked until an operator says what became of an effect. */
  IN_DOUBT,
  /** Waiting for code that matches its unfinished turn. */
  DIVERGED,
  /** Three runs of its turn got no further, by an Error or the death of their process. */
  STUCK,
  /** Halted until its damage is repaired. */
  QUARANTINED,
  ERASED;

  private final String label = name().toLowerCase(Locale.ROOT).replace('_', '-');

  /** The name that is stored and shown, such as {@code in-doubt}. */
  public String label() {
    return label;
  }

  public static Optional<SessionStatus> ofLabel(@Nullable String label) {
    return Arrays.stream(values()).filter(status -> status.label.equals(label)).findFirst();
  }
}
