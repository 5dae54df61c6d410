package dev.holdfast.persistence.internal.store;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.gate.Region;
import dev.holdfast.guard.gate.RegionMap;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.BackupReport;
import dev.holdfast.persistence.IntegrityEvent;
import dev.holdfast.persistence.LoadedSnapshot;
import dev.holdfast.persistence.SnapshotInfo;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreHealth;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoredEvent;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.StreamInfo;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.persistence.internal.audit.Finding;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.audit.Observer;
import dev.holdfast.persistence.internal.cipher.RecordCipher;
import dev.holdfast.persistence.internal.journal.EventReader;
import dev.holdfast.persistence.internal.keys.Keyring;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.ReceiptTable;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.ledger.StoreTable;
import dev.holdfast.persistence.internal.mirror.Backup;
import dev.holdfast.persistence.internal.mirror.Mirror;
import dev.holdfast.persistence.internal.repair.HeadAcceptance;
import dev.holdfast.persistence.internal.repair.Repairer;
import dev.holdfast.persistence.internal.repair.Source;
import dev.holdfast.persistence.internal.repair.StoreAudit;
import dev.holdfast.persistence.internal.repair.TableRepair;
import dev.holdfast.persistence.internal.snapshot.Snapshots;
import dev.holdfast.persistence.internal.sql.Sql;
import dev.holdfast.persistence.spi.SessionStore;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The {@link Store}, made of the plugin's parts. */
public final class LedgerStore implements SessionStore {
  private final StoreSettings settings;
  private final Ledger ledger;
  private final Observer observer;
  private final Inspector inspector;
  private final EventReader events;
  private final Snapshots snapshots;
  private final Mirror mirror;
  private final StreamListing listing;
  private final Keyring keyring;
  private volatile Repairer.Rebuilding rebuilding = (streamId, sequence) -> Optional.empty();

  public LedgerStore(StoreSettings settings, Access access, Observer observer) {
    this.settings = settings;
    this.ledger = Ledger.open(settings, access);
    this.observer = observer;
    this.listing = new StreamListing(ledger);
    this.inspector = new Inspector(ledger, settings.searchBudget(), observer);
    this.events = new EventReader(ledger, inspector);
    this.snapshots = new Snapshots(ledger, inspector);
    this.mirror = new Mirror(settings, inspector);
    try {
      this.keyring = new Keyring(inspector, settings.encryptionKeys(), mirror);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  public Keyring keyring() {
    return keyring;
  }

  public Ledger ledger() {
    return ledger;
  }

  public Inspector inspector() {
    return inspector;
  }

  public EventReader eventReader() {
    return events;
  }

  public Snapshots snapshotAccess() {
    return snapshots;
  }

  public Mirror mirror() {
    return mirror;
  }

  public void rebuildWith(Repairer.Rebuilding newRebuilding) {
    rebuilding = newRebuilding;
  }

  /** A repairer that draws on the mirror, then on {@code backup}. */
  public Repairer repairer(@Nullable Ledger backup) {
    List<Source> sources = new ArrayList<>(mirror.asSource());
    if (backup != null) {
      sources.add(Source.of("backup " + backup.location(), backup));
    }
    return new Repairer(inspector, sources, rebuilding);
  }

  @Override
  public String id() {
    return ledger.identity().id();
  }

  @Override
  public Optional<StreamInfo> stream(String streamId) {
    return listing.stream(streamId);
  }

  @Override
  public List<StreamInfo> streams(String after, int limit) {
    return listing.streams(after, limit);
  }

  @Override
  public List<StreamInfo> streamsWithStatus(String label, String after, int limit) {
    return listing.streamsWithStatus(label, after, limit);
  }

  @Override
  public List<StreamInfo> streamsDue(Instant now, @Nullable StreamInfo after, int limit) {
    return listing.streamsDue(now, after, limit);
  }

  @Override
  public List<StreamInfo> quarantined(String after, int limit) {
    return listing.quarantined(after, limit);
  }

  @Override
  public long countStreams() {
    return listing.countStreams();
  }

  @Override
  public void readEvents(String streamId, long from, long to, Consumer<StoredEvent> visitor) {
    events.read(
        inspector.usableHead(streamId),
        from,
        to,
        Long.MAX_VALUE,
        row -> visitor.accept(new Opened(row, keyring)));
  }

  @Override
  public void salvageEvents(String streamId, BiConsumer<StoredEvent, Boolean> visitor) {
    events.salvage(streamId, (row, follows) -> visitor.accept(new Opened(row, keyring), follows));
  }

  @Override
  public List<SnapshotInfo> snapshots(String streamId) {
    return ledger.database().read(sql -> SnapshotTable.index(sql, streamId)).stream()
        .map(SnapshotTable.Entry::info)
        .toList();
  }

  @Override
  public Optional<LoadedSnapshot> loadSnapshot(
      String streamId, long maxSequence, Function<byte[], Object> decoder) {
    return snapshots.load(
        streamId,
        info -> info.sequence() <= maxSequence,
        row -> decoder.apply(keyring.decrypt(streamId, requireNonNull(row.state().bytes()))));
  }

  @Override
  public RegionMap regions(String streamId) {
    List<Region> regions = new ArrayList<>();
    long deletedTo = 0;
    for (Head head : ledger.intactHead(streamId).stream().toList()) {
      deletedTo = head.deletedTo();
      regions.add(Finding.Part.HEAD.region(0, 0, true));
      if (head.sequence() > deletedTo) {
        regions.add(Finding.Part.EVENT.region(deletedTo + 1, head.sequence(), true));
      }
    }
    for (SnapshotInfo snapshot : snapshots(streamId)) {
      regions.add(
          Finding.Part.SNAPSHOT.region(snapshot.sequence(), snapshot.sequence(), deletedTo > 0));
    }
    return new RegionMap(regions);
  }

  @Override
  public VerifyReport verify(LongConsumer recordsChecked) {
    return new StoreAudit(inspector).verify(mirror.asSource(), recordsChecked);
  }

  @Override
  public List<Receipt> verify(String streamId) {
    return new StoreAudit(inspector)
        .explain(
            streamId,
            mirror.asSource().stream()
                .flatMap(source -> source.head(streamId).stream())
                .findFirst());
  }

  @Override
  public List<Receipt> repair(@Nullable StoreLocation backup, LongConsumer recordsChecked) {
    return withRepairer(
        backup, repairer -> new StoreAudit(inspector).repair(repairer, false, recordsChecked));
  }

  @Override
  public List<Receipt> repairWithRewrite(
      @Nullable StoreLocation backup, LongConsumer recordsChecked) {
    return withRepairer(
        backup, repairer -> new StoreAudit(inspector).repair(repairer, true, recordsChecked));
  }

  @Override
  public List<Receipt> repair(String streamId, @Nullable StoreLocation backup) {
    return withRepairer(backup, repairer -> repair(streamId, repairer));
  }

  private List<Receipt> repair(String streamId, Repairer repairer) {
    inspector.report(streamId, null);
    repairer
        .sources()
        .forEach(source ->
            source
                .head(streamId)
                .filter(head -> !HeadAcceptance.supersedes(ledger, head))
                .ifPresent(inspector::confront));
    return repairer.repair(streamId);
  }

  private List<Receipt> withRepairer(
      @Nullable StoreLocation backup, Function<Repairer, List<Receipt>> work) {
    try (Ledger copy = backup == null ? null : ledger.openCopy(settings, backup, Access.READ)) {
      List<Receipt> receipts = work.apply(repairer(copy));
      receipts.stream()
          .filter(receipt -> receipt.outcome() != Outcome.UNREPAIRED)
          .forEach(receipt -> mirror.changed(receipt.owner()));
      return receipts;
    }
  }

  @Override
  public Receipt acceptHead(String streamId, String operator, @Nullable StoreLocation backup) {
    List<Receipt> receipts =
        withRepairer(
            backup,
            repairer -> {
              // Nothing is given up that a source can still supply.
              List<Receipt> repairs = repair(streamId, repairer);
              return !repairs.isEmpty()
                      && stream(streamId).filter(found -> found.damage() == null).isPresent()
                  ? repairs
                  : List.of(
                      HeadAcceptance.accept(
                          inspector,
                          repairer.sources(),
                          streamId,
                          operator,
                          () -> mirror.forget(streamId)));
            });
    mirror.copyNow(streamId);
    return receipts.getLast();
  }

  @Override
  public void waiveMirror(String operator) {
    mirror.comparison().waive();
    addReceipt(new TableRepair(inspector).waiver(operator));
  }

  @Override
  public List<StoredReceipt> receipts(@Nullable String streamId, long before, int limit) {
    return ledger
        .database()
        .read(sql -> ReceiptTable.page(sql, streamId, before, limit, ledger.sealer()));
  }

  @Override
  public void addReceipt(Receipt receipt) {
    ledger.database().change(sql -> ReceiptTable.insert(sql, receipt, ledger.sealer()));
    observer.publish(new IntegrityEvent.ReceiptIssued(receipt));
  }

  @Override
  public boolean setStatus(String streamId, long sequence, StreamStatus status) {
    boolean set =
        ledger
            .database()
            .write(sql ->
                HeadTable.lock(sql, streamId)
                    .filter(head -> isAt(head, sequence))
                    .map(head ->
                        HeadTable.swap(
                            sql,
                            head,
                            head.endingAt(head.last(), head.timestamp(), status, ledger.sealer())))
                    .orElse(false));
    mirror.changed(streamId);
    return set;
  }

  private boolean isAt(Head head, long sequence) {
    return ledger.verifies(head) && !head.erased() && head.sequence() == sequence;
  }

  @Override
  public void erase(String streamId, @Nullable String operator) {
    erase(streamId, operator, sql -> true);
  }

  @Override
  public boolean eraseIfAt(String streamId, long sequence, String operator) {
    return erase(
        streamId,
        operator,
        sql -> HeadTable.lock(sql, streamId).filter(head -> isAt(head, sequence)).isPresent());
  }

  private boolean erase(String streamId, @Nullable String operator, Predicate<Sql> condition) {
    if (streamId.equals(RecordCipher.KEY_STREAM)) {
      throw new IllegalArgumentException(
          streamId + " holds the keys of other streams, so it cannot be erased");
    }
    boolean erased =
        ledger
            .database()
            .write(sql -> {
              boolean wanted = condition.test(sql);
              if (wanted) {
                ledger.erase(
                    sql,
                    HeadTable.lock(sql, streamId)
                        .filter(head -> head.erased() && ledger.verifies(head))
                        .orElseGet(() ->
                            Head.tombstone(
                                streamId, System.currentTimeMillis(), operator, ledger.sealer())));
              }
              return wanted;
            });
    mirror.copyNow(streamId);
    return erased;
  }

  @Override
  public BackupReport backup(Path folder, LongConsumer streamsCopied) {
    return new Backup(settings, ledger).to(folder, streamsCopied);
  }

  @Override
  public StoreHealth health() {
    StoreTable.Scrub scrub =
        ledger
            .database()
            .read(sql -> {
              if (ledger.database().isWritable()) {
                sql.dialect().checkWritable(sql);
              }
              return StoreTable.scrub(sql);
            });
    return new StoreHealth(
        scrub.phase().isEmpty()
            ? null
            : (scrub.phase().toLowerCase(Locale.ROOT) + " " + scrub.streamId()).strip(),
        scrub.verifiedAt() == 0 ? null : Instant.ofEpochMilli(scrub.verifiedAt()),
        mirror.lag());
  }

  @Override
  public void close() {
    try (ledger) {
      mirror.close();
    }
  }
}
