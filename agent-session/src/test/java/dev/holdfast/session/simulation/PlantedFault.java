package dev.holdfast.session.simulation;

/** Ways to break what the machines rely on, each of which the simulation must find. */
enum PlantedFault {
  NONE(""),
  /** The database appends whatever the head is. */
  NO_FENCING("does not follow"),
  /** A run's record counts as stored when it is handed to the lane. */
  EARLY_ACKNOWLEDGEMENT("before its intent"),
  /** A process takes every other for dead. */
  LEASES_IGNORED("held its lease"),
  /** An actor answers without confirming the head. */
  HEAD_UNCONFIRMED("stale"),
  /** A tool's timeout counts as "not performed". */
  TIMEOUT_IS_CLEAN("performed twice"),
  /** A head never says that its session is due. */
  NO_WAKE_UP("never ended"),
  /** A message counts as delivered when it is sent. */
  MAIL_UNACKNOWLEDGED("never ended"),
  /** A search for circles sees no other session. */
  CIRCLES_UNSEEN("never ended"),
  /** Every call gets a place at once. */
  LIMIT_IGNORED("limit was exceeded");

  /** Part of the complaint that it must lead to. */
  final String complaint;

  PlantedFault(String complaint) {
    this.complaint = complaint;
  }
}
