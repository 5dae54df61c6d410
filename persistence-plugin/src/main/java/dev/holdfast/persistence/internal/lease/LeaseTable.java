package dev.holdfast.persistence.internal.lease;

import dev.holdfast.persistence.internal.sql.Database;
import dev.holdfast.persistence.internal.sql.Sql;
import dev.holdfast.persistence.spi.Leases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;

/** The SQL of {@code holdfast_lease}, on a database that many processes share. */
public final class LeaseTable implements Leases {
  static final String NOW = millis("clock_timestamp()");

  /** Nobody could renew while the server was down, so its start counts as a renewal. */
  static final String UNEXPIRED =
      "GREATEST(renewed_at, " + millis("pg_postmaster_start_time()") + ") + lasts > " + NOW;

  private static final String LIVE =
      Sql.NEEDS_ALL_ROWS + "SELECT id, machine, pid FROM @holdfast_lease WHERE " + UNEXPIRED;
  private static final long KEPT_MILLIS = Duration.ofDays(1).toMillis();

  /** Covers the time that a query takes to reach the server. */
  private static final long OWN_START_MARGIN_MILLIS = 500;

  private record Holder(long id, String machine, long pid) {}

  private final Database database;
  private final String machine = machine();

  public LeaseTable(Database database) {
    this.database = database;
  }

  @Override
  public void hold(long id, Duration duration) {
    database.writeAtOnce(sql ->
        sql.update(
            "INSERT INTO @holdfast_lease VALUES (?, "
                + NOW
                + ", ?, ?, ?) ON CONFLICT (id) DO UPDATE SET renewed_at = EXCLUDED.renewed_at",
            id,
            duration.toMillis(),
            machine,
            ProcessHandle.current().pid()));
  }

  /** Also clears away the rows of processes that died long ago. */
  @Override
  public void release(long id) {
    database.writeAtOnce(sql ->
        sql.update(
            "DELETE FROM @holdfast_lease WHERE id = ? OR renewed_at + lasts + ? < " + NOW,
            id,
            KEPT_MILLIS));
  }

  @Override
  public Set<Long> live() {
    return database
        .read(sql ->
            sql.list(LIVE, row -> new Holder(row.getLong(1), row.getString(2), row.getLong(3))))
        .stream()
        .filter(holder ->
            machine.isEmpty()
                || !machine.equals(holder.machine)
                || ProcessHandle.of(holder.pid).isPresent())
        .map(Holder::id)
        .collect(Collectors.toUnmodifiableSet());
  }

  /**
   * Whether a process holds a lease, or connected before {@code nanoTime}. One that runs only plain
   * actors has no lease.
   */
  public boolean hasOtherUsers(long nanoTime) {
    return !live().isEmpty()
        || database
            .read(sql ->
                sql.first(
                    "SELECT 1 FROM pg_stat_activity WHERE application_name = 'holdfast' AND datname = current_database() AND pid <> pg_backend_pid() AND "
                        + millis("backend_start")
                        + " + ? < "
                        + NOW,
                    _ -> true,
                    Duration.ofNanos(System.nanoTime() - nanoTime).toMillis()
                        + OWN_START_MARGIN_MILLIS))
            .isPresent();
  }

  private static String millis(String timestamp) {
    return "(EXTRACT(EPOCH FROM " + timestamp + ") * 1000)::BIGINT";
  }

  /**
   * Equal for processes that can see one another's pids: same kernel, pid namespace and user. Empty
   * where that cannot be told, which is everywhere but Linux.
   */
  private static String machine() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip()
          + " "
          + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"))
          + " "
          + Files.getAttribute(Path.of("/proc/self"), "unix:uid");
    } catch (IOException e) {
      return "";
    }
  }
}
