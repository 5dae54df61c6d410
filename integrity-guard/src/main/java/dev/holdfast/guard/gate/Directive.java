package dev.holdfast.guard.gate;

/** What the owner of a region must do next. */
public enum Directive {
  PROCEED,
  REDERIVE,
  HALT,
  QUARANTINE_AND_HALT
}
