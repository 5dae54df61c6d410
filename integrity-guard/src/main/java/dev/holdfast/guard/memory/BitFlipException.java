package dev.holdfast.guard.memory;

import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.guard.gate.Manifest;
import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.receipt.Evidence;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Guarded memory no longer matches its checksum. Nothing may be done with what it held. */
public final class BitFlipException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final transient Manifest manifest;
  private final transient List<Flip> flips;

  public BitFlipException(Manifest manifest, List<Flip> flips) {
    super(
        "Memory of "
            + manifest.region().name()
            + " is damaged"
            + (flips.isEmpty() ? "" : " at " + flips));
    this.manifest = manifest;
    this.flips = List.copyOf(flips);
  }

  public Manifest manifest() {
    return manifest;
  }

  public List<Flip> flips() {
    return flips;
  }

  /**
   * A receipt for this flip. It has no evidence: live memory may hold what was never to be stored.
   */
  public Receipt receipt(
      String owner, @Nullable Instant lastKnownGood, Instant now, String node, String source) {
    return new Receipt(
        owner,
        manifest.region(),
        DamageKind.FLIP,
        manifest.storedCrc(),
        manifest.computedCrc(),
        flips,
        lastKnownGood,
        now,
        node,
        Evidence.NONE,
        Outcome.REDERIVED,
        source);
  }
}
