package dev.holdfast.app.cli;

import dev.holdfast.guard.memory.BitFlipException;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.ErasedStreamException;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.session.SessionException;
import java.io.UncheckedIOException;
import java.util.Optional;

/** Exit statuses. */
public final class Exit {
  public static final int FINE = 0;
  public static final int DAMAGED_OR_UNFINISHED = 1;
  public static final int BAD_INPUT = 2;
  public static final int UNAVAILABLE = 3;

  private Exit() {}

  /** Empty for a failure that no input or store explains. */
  static Optional<Integer> of(Throwable failure) {
    if (failure instanceof DamagedStreamException
        || failure instanceof SessionException.Quarantined
        || failure instanceof SessionException.Parked
        || failure instanceof SessionException.Diverged
        || failure instanceof SessionException.Stuck
        || failure instanceof SessionException.TurnFailed
        || failure instanceof BitFlipException) {
      return Optional.of(DAMAGED_OR_UNFINISHED);
    }
    if (failure instanceof SessionException.Unanswered
        || failure instanceof SessionException.Overloaded) {
      return Optional.of(UNAVAILABLE);
    }
    if (failure instanceof StoreSetupException
        || failure instanceof ErasedStreamException
        || failure instanceof SessionException
        || failure instanceof IllegalArgumentException
        || failure instanceof IllegalStateException
        || failure instanceof com.typesafe.config.ConfigException) {
      return Optional.of(BAD_INPUT);
    }
    return failure instanceof StoreException || failure instanceof UncheckedIOException
        ? Optional.of(UNAVAILABLE)
        : Optional.empty();
  }
}
