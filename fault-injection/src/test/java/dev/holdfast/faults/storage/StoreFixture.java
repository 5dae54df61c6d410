package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.persistence.StoreHealth;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.store.LedgerStore;
import dev.holdfast.persistence.testing.Backend;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** An open store with no supervisor, a writer of known streams, and the means to damage them. */
final class StoreFixture implements AutoCloseable {
  final StoreSettings settings;
  final LedgerStore store;
  final Histories histories;
  final StorageFaults faults;

  StoreFixture(StoreSettings settings) {
    this.settings = settings;
    store = Histories.open(settings);
    histories = new Histories(store, 1);
    faults = StorageFaults.open(settings.location());
  }

  static StoreFixture alone(Backend backend, Path folder) {
    return new StoreFixture(backend.create(folder).settings());
  }

  /** The mirror is copied to only by {@link #syncMirror}, so a test decides how far it lags. */
  static StoreFixture mirrored(Backend backend, Path folder) {
    return new StoreFixture(
        backend.create(folder).settings().withMirror(backend.create(folder).location()));
  }

  void syncMirror() {
    store.mirror().copyChanged();
    assertThat(store.health().mirror())
        .isEqualTo(new StoreHealth.MirrorLag(true, 0, Duration.ZERO));
  }

  Ledger mirror() {
    return store.mirror().inspector().ledger();
  }

  Map<Row, Sealed> image(String id) {
    return Histories.image(store.ledger(), id);
  }

  List<Receipt> damage() {
    return store.verify(checked -> {}).damage();
  }

  List<Receipt> repair() {
    return store.repair(null, checked -> {});
  }

  List<String> quarantined() {
    return store.quarantined("", Integer.MAX_VALUE).stream().map(StreamInfo::id).toList();
  }

  List<Receipt> receipts(String id) {
    return store.receipts(id, Long.MAX_VALUE, 1000).stream().map(StoredReceipt::receipt).toList();
  }

  Head head(String id) {
    return store.ledger().intactHead(id).orElseThrow();
  }

  void assertWhole() {
    assertThat(damage()).isEmpty();
    assertThat(quarantined()).isEmpty();
  }

  @Override
  public void close() {
    faults.close();
    store.close();
  }
}
