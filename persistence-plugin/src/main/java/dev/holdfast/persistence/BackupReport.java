package dev.holdfast.persistence;

import java.util.List;

/**
 * A finished backup.
 *
 * @param damaged streams that did not verify; the backup holds only a quarantine entry for each
 */
public record BackupReport(long streams, long events, long snapshots, List<String> damaged) {}
