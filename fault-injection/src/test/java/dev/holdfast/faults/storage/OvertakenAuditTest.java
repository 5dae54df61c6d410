package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.internal.store.LedgerStore;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.io.TempDir;

/** A reader audits a quarantined stream, and a repair finishes before it lists what it found. */
class OvertakenAuditTest {
  @TempDir Path folder;

  @OnEachBackend
  void theRepairedStreamIsNotQuarantinedAgain(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder);
        InterceptedDataSource source = new InterceptedDataSource(rig.settings.location().url());
        LedgerStore reader =
            Histories.open(
                StoreSettings.at(rig.settings.location().withDataSource(source.dataSource())))) {
      rig.histories.append("a", 3);
      rig.faults.flip(Row.event("a", 2), "event_payload", 1, 1);
      assertThat(reader.inspector().report("a", null)).hasSize(1);
      assertThat(reader.inspector().report("a", null)).as("with no repair").hasSize(1);
      assertThat(rig.quarantined()).containsExactly("a");
      AtomicInteger connections = new AtomicInteger();
      // The audit takes the first connection, and the listing the second.
      source.beforeEachConnection(() -> {
        if (connections.incrementAndGet() == 2) {
          rig.repair();
        }
      });

      reader.inspector().refuseIfDamaged("a", null);

      rig.assertWhole();
      assertThat(rig.receipts("a")).hasSize(1);
    }
  }
}
