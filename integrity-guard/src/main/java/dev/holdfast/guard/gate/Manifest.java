package dev.holdfast.guard.gate;

import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Hash;
import org.jspecify.annotations.Nullable;

/** A gate's decision, with what it was based on. A CRC is null where there was none to compare. */
public record Manifest(
    Region region,
    @Nullable Long storedCrc,
    @Nullable Long computedCrc,
    Verdict verdict,
    Directive directive) {

  /** The SHA-256 of the canonical form: every component in order, as length-prefixed fields. */
  public Hash hash() {
    return Hash.of(
        new FieldWriter(192)
            .text(region.name())
            .text(region.medium().name())
            .text(region.regionClass().name())
            .number(region.first())
            .number(region.last())
            .optionalNumber(storedCrc)
            .optionalNumber(computedCrc)
            .text(verdict.name())
            .text(directive.name())
            .toBytes());
  }
}
