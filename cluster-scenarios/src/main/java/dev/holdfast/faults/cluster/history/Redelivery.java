package dev.holdfast.faults.cluster.history;

/** The policy that an effect declares for when it is in doubt. */
public enum Redelivery {
  PARK,
  SEND_AGAIN,
  ASK_PROVIDER
}
