package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.internal.store.LedgerStore;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;

class StorageFaultsTest {
  private static final Row EVENT = Row.event("a", 2);
  @TempDir Path folder;

  @OnEachBackend
  void damagesAClosedStoreAndAnOpenOne(Backend backend) {
    StoreSettings settings = StoreSettings.at(backend.create(folder).location().withSchema("own"));
    try (LedgerStore store = Histories.open(settings)) {
      new Histories(store, 1).append(List.of("a", "b"), 3, 100);
    }
    try (StorageFaults faults = StorageFaults.open(settings.location())) {
      byte[] expected = faults.read(EVENT, "event_payload");
      expected[7] ^= 8;
      assertThat(faults.flip(EVENT, "event_payload", 7, 3)).isEqualTo(expected);
    }
    try (Store store = Store.open(settings, Access.WRITE);
        StorageFaults faults = StorageFaults.open(settings.location())) {
      faults.flip(Row.head("b"), "sequence_number", 7, 2);
      assertThat(store.verify(checked -> {}).damage())
          .extracting(Receipt::summary)
          .containsExactly(
              "event 2: flip at event_payload byte 7 bit 3",
              "head: flip at sequence_number byte 7 bit 2");
    }
  }

  @OnEachBackend
  void refusesAFaultThatWouldNotHappen(Backend backend) {
    StoreSettings settings = backend.create(folder).settings();
    try (LedgerStore store = Histories.open(settings);
        StorageFaults faults = StorageFaults.open(settings.location())) {
      new Histories(store, 1).append("a", 3);
      Map.<String, Runnable>of(
              "unchanged", () -> faults.truncate(EVENT, "event_payload", 100),
              "There is no event 9 of a", () -> faults.delete(EVENT, Row.event("a", 9)),
              "is not one of", () -> faults.read(EVENT, "payload"),
              "is null", () -> faults.flip(EVENT, "meta_payload", 0, 0),
              "cannot hold those bytes", () -> faults.flip(EVENT, "writer", 0, 7),
              "cannot hold that value", () -> faults.flip(EVENT, "sequence_number", 7, 0),
              "two rows of one table", () -> faults.swap(EVENT, Row.head("a")))
          .forEach((message, fault) ->
              assertThatThrownBy(fault::run)
                  .isInstanceOf(IllegalArgumentException.class)
                  .hasMessageContaining(message));
      assertThat(store.verify(checked -> {}).damage()).isEmpty();
    }
  }
}
