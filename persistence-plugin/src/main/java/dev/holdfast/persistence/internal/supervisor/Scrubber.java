package dev.holdfast.persistence.internal.supervisor;

import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.audit.Scan;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.StoreTable;
import dev.holdfast.persistence.internal.repair.TableRepair;
import dev.holdfast.persistence.internal.sql.Database;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads everything, slowly, so that damage is found while a copy still exists. Its place is in the
 * database.
 */
final class Scrubber {
  private static final int STEPS_PER_SECOND = 4;
  private static final long SAVE_INTERVAL_MILLIS = 5_000;

  /** How fast a pass may go, and how long to rest after one. */
  record Pace(int recordsPerSecond, long bytesPerSecond, Duration pause) {}

  private final Supplier<Inspector> inspectors;
  private final Pace pace;
  private StoreTable.@Nullable Scrub place;
  private long savedAt;

  Scrubber(Supplier<Inspector> inspectors, Pace pace) {
    this.inspectors = inspectors;
    this.pace = pace;
  }

  /** Takes one step, and says how long to wait before the next. */
  Duration step() {
    Inspector inspector = inspectors.get();
    Database database = inspector.ledger().database();
    StoreTable.Scrub scrub = place != null ? place : database.read(StoreTable::scrub);
    long now = System.currentTimeMillis();
    Optional<Scan.Phase> phase =
        Arrays.stream(Scan.Phase.values()).filter(p -> p.name().equals(scrub.phase())).findFirst();
    // Between passes, passStarted holds the time when the last one ended.
    long rest = scrub.passStarted() + pace.pause.toMillis() - now;
    if (phase.isEmpty() && rest > 0 && rest <= pace.pause.toMillis()) {
      return Duration.ofMillis(rest);
    }
    long started = phase.isEmpty() ? now : scrub.passStarted();
    Scan.Position from =
        phase
            .map(p -> new Scan.Position(p, scrub.streamId(), scrub.sequence()))
            .orElse(Scan.Position.START);
    Scan.Step step = scan(inspector.ledger(), from);
    step.suspects().forEach(streamId -> inspector.report(streamId, null));
    Scan.Position next = step.next();
    // The pass itself reads through the indexes.
    if (next == null && !new TableRepair(inspector).audit().isEmpty()) {
      database.suspect().set(true);
    }
    StoreTable.Scrub reached =
        next == null
            ? new StoreTable.Scrub("", "", 0, now, started)
            : new StoreTable.Scrub(
                next.phase().name(), next.streamId(), next.sequence(), started, scrub.verifiedAt());
    place = reached;
    if (next == null || now - savedAt > SAVE_INTERVAL_MILLIS) {
      database.change(sql -> StoreTable.update(sql, reached));
      savedAt = now;
    }
    return Duration.ofMillis(
        Math.max(
            1000 * step.records() / pace.recordsPerSecond,
            1000 * step.bytes() / pace.bytesPerSecond));
  }

  private Scan.Step scan(Ledger ledger, Scan.Position from) {
    try {
      return Scan.step(
          ledger,
          from,
          Math.max(2, Math.min(EventTable.PAGE_ROWS, pace.recordsPerSecond / STEPS_PER_SECOND)));
    } catch (RuntimeException e) {
      if (!(e instanceof StoreException)) {
        // A damaged row can hold what its table forbids, which only the audit of the tables finds.
        ledger.database().suspect().set(true);
      }
      throw e;
    }
  }
}
