package dev.holdfast.guard.gate;

/** What a gate concluded. */
public enum Verdict {
  HARDWARE_ECC_TRUSTED,
  NOT_CHECKED,
  BIT_FLIP_DETECTED,
  INTEGRITY_VERIFIED
}
