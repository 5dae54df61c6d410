package dev.holdfast.guard.gate;

import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The decision table. The first gate that matches wins.
 *
 * @param eccAttested the operator vouches for ECC or TEE memory; never applies to stored bytes
 */
public record Gates(boolean eccAttested) {
  public static final Gates DEFAULT = new Gates(false);

  /** {@code computeCrc} runs only if the decision needs it. */
  public Manifest decide(Region region, @Nullable Long storedCrc, LongSupplier computeCrc) {
    if (eccAttested && region.medium() == Region.Medium.MEMORY) {
      return new Manifest(region, storedCrc, null, Verdict.HARDWARE_ECC_TRUSTED, Directive.PROCEED);
    }
    if (region.regionClass() == RegionClass.REGENERABLE_LOSSLESS) {
      return new Manifest(region, storedCrc, null, Verdict.NOT_CHECKED, Directive.PROCEED);
    }
    boolean critical = region.regionClass() == RegionClass.CRITICAL;
    if (storedCrc == null) {
      return new Manifest(
          region,
          null,
          null,
          Verdict.BIT_FLIP_DETECTED,
          critical ? Directive.HALT : Directive.REDERIVE);
    }
    long computedCrc = computeCrc.getAsLong();
    if (storedCrc != computedCrc) {
      return new Manifest(
          region,
          storedCrc,
          computedCrc,
          Verdict.BIT_FLIP_DETECTED,
          critical ? Directive.QUARANTINE_AND_HALT : Directive.REDERIVE);
    }
    return new Manifest(
        region, storedCrc, computedCrc, Verdict.INTEGRITY_VERIFIED, Directive.PROCEED);
  }
}
