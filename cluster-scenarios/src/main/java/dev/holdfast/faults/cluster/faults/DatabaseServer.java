package dev.holdfast.faults.cluster.faults;

/** A PostgreSQL server that a run may crash and freeze. Give it one that nothing else uses. */
public interface DatabaseServer {
  /** Creates an empty database, and gives its JDBC URL with credentials. */
  String newDatabase();

  /** The postmaster. */
  ProcessHandle process();

  /** Stops it without a checkpoint, starts it, and returns when it takes connections. */
  void crashAndRestart();
}
