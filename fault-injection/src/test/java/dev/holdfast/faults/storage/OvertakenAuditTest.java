package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.internal.audit.Finding;
import dev.holdfast.persistence.internal.store.LedgerStore;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.io.TempDir;

/** A reader audits a damaged stream, and a repair finishes before it lists what it found. */
class OvertakenAuditTest {
  @TempDir Path folder;

  @OnEachBackend
  void aRepairAtAnyPointOfAReportLeavesTheStreamRunning(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder);
        InterceptedDataSource source = new InterceptedDataSource(rig.settings.location().url());
        LedgerStore reader =
            Histories.open(
                StoreSettings.at(rig.settings.location().withDataSource(source.dataSource())))) {
      for (Damage damage : Damage.values()) {
        int point = 0;
        for (boolean overtaken = true; overtaken; ) {
          String id = damage + "-" + ++point;
          rig.histories.append(id, 3);
          String audited = damage.cause(rig, id);
          AtomicInteger untilRepair = new AtomicInteger(point);
          source.beforeEachConnection(() -> {
            if (untilRepair.decrementAndGet() == 0) {
              rig.repair();
            }
          });

          List<Finding> found = reader.inspector().report(audited, null);

          overtaken = untilRepair.get() <= 0;
          // The audit takes the first connection, and the listing the second.
          if (point <= 2) {
            assertThat(found).as("what the reader is told of %s", id).isEmpty();
          }
          if (!overtaken) {
            assertThat(found).as("with no repair").hasSize(1);
            assertThat(rig.quarantined()).as("with no repair").containsExactly(id);
            rig.repair();
          }
          assertThat(rig.quarantined()).as(id).isEmpty();
          assertThat(rig.receipts(id)).as(id).hasSize(1);
        }
        assertThat(point).as("a repair came between an audit and its listing").isGreaterThan(2);
      }
      rig.assertWhole();
    }
  }

  private enum Damage {
    UNKNOWN,
    QUARANTINED,
    STRAY;

    /** Damages a stream, and gives the id under which a reader meets that. */
    String cause(StoreFixture rig, String id) {
      if (this == STRAY) {
        rig.faults.flip(Row.event(id, 2), "persistence_id", 0, 5);
        return "s" + id.substring(1);
      }
      rig.faults.flip(Row.event(id, 2), "event_payload", 1, 1);
      if (this == QUARANTINED) {
        rig.store.inspector().report(id, null);
      }
      return id;
    }
  }
}
