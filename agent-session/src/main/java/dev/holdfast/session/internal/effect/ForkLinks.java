package dev.holdfast.session.internal.effect;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.spi.SessionStore;
import dev.holdfast.session.SessionId;
import java.util.Optional;

/** How a parent names its forks: in a note or, when it is too damaged to take one, in a receipt. */
public final class ForkLinks {
  private static final String PREFIX = "fork to ";

  private ForkLinks() {}

  public static String to(SessionId fork) {
    return PREFIX + fork;
  }

  /** The fork that a note's action or a receipt's source names, if it names one. */
  public static Optional<SessionId> in(String text) {
    return text.startsWith(PREFIX)
        ? SessionId.ofStream(SessionId.STREAM_PREFIX + text.substring(PREFIX.length()))
        : Optional.empty();
  }

  /** Returns false if the parent has no damage to attach a receipt to. */
  public static boolean addReceipt(Store store, SessionId parent, SessionId fork) {
    Optional<Receipt> found = store.verify(parent.streamId()).stream().findFirst();
    found.ifPresent(damage ->
        SessionStore.of(store)
            .addReceipt(
                new Receipt(
                    damage.owner(),
                    damage.region(),
                    damage.kind(),
                    damage.storedCrc(),
                    damage.computedCrc(),
                    damage.flips(),
                    damage.lastKnownGood(),
                    damage.issuedAt(),
                    damage.node(),
                    damage.evidence(),
                    Outcome.UNREPAIRED,
                    to(fork))));
    return found.isPresent();
  }
}
