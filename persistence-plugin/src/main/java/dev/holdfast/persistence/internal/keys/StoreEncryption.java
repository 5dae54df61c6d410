package dev.holdfast.persistence.internal.keys;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.audit.Observer;
import dev.holdfast.persistence.internal.chain.ChainWalk;
import dev.holdfast.persistence.internal.chain.SnapshotTie;
import dev.holdfast.persistence.internal.cipher.DataKey;
import dev.holdfast.persistence.internal.lease.LeaseTable;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.internal.ledger.ReceiptTable;
import dev.holdfast.persistence.internal.ledger.SnapshotRow;
import dev.holdfast.persistence.internal.ledger.SnapshotTable;
import dev.holdfast.persistence.internal.ledger.StoreTable.Identity;
import dev.holdfast.persistence.internal.mirror.StoreCopy;
import dev.holdfast.persistence.internal.repair.Source;
import dev.holdfast.persistence.internal.repair.StoreAudit;
import dev.holdfast.persistence.internal.sql.Sql;
import dev.holdfast.persistence.internal.sql.Table;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/**
 * Encrypts a store in place, and makes its mirror anew. The store opens for nothing else until this
 * has finished, and it can be run again at any point.
 */
public final class StoreEncryption {
  private static final int STREAMS_PER_COMMIT = 64;

  private final Ledger store;
  private final DataKey key;

  private StoreEncryption(Ledger store, DataKey key) {
    this.store = store;
    this.key = key;
  }

  /** Gives the number of streams that it went through. */
  public static long run(StoreSettings settings, LongConsumer streamsDone) {
    byte[] first =
        settings.encryptionKeys().keys().stream()
            .findFirst()
            .orElseThrow(() ->
                new StoreSetupException(
                    "Set HOLDFAST_ENCRYPTION_KEY to 32 bytes in base64, as from: openssl rand -base64 32"));
    long began = System.nanoTime();
    try (Ledger store = Ledger.openToEncrypt(settings, settings.location(), null)) {
      Identity identity = store.identity();
      StoreEncryption encryption = new StoreEncryption(store, DataKey.derive(first, identity.id()));
      boolean finished = identity.firstKey() != null && !identity.encrypting();
      if (store.database().dialect().isServer()
          && new LeaseTable(store.database()).hasOtherUsers(began)) {
        throw new StoreSetupException(
            "Another Holdfast process is using the database of "
                + store.location()
                + ". Stop all of them first.");
      }
      if (identity.firstKey() == null) {
        encryption.checkSound(settings);
        store.setIdentity(identity.withEncryption(encryption.key.id(), true));
      } else if (!finished && identity.firstKey() != encryption.key.id()) {
        throw new StoreSetupException(
            "The encryption of "
                + store.location()
                + " was begun with another key. Finish it with that one.");
      }
      long streams = finished ? 0 : encryption.encryptAll(streamsDone);
      Identity done = finished ? identity : identity.withEncryption(encryption.key.id(), false);
      if (settings.mirror() != null) {
        encryption.renewMirror(settings, settings.mirror(), done);
      }
      store.setIdentity(done);
      return streams;
    }
  }

  /** New seals would bless damage, and the mirror's records are about to go. */
  private void checkSound(StoreSettings settings) {
    try (Ledger mirror =
        settings.mirror() == null
            ? null
            : Ledger.openToEncrypt(settings, settings.mirror(), store.identity())) {
      checkSound(mirror == null ? List.of() : List.of(Source.of("the mirror", mirror)));
    }
  }

  private void checkSound(List<Source> copies) {
    VerifyReport report =
        new StoreAudit(new Inspector(store, Inspector.QUICK, Observer.logging("local")))
            .verify(copies, _ -> {});
    if (!report.isClean()) {
      throw new StoreSetupException(
          "The store at " + store.location() + " has damage. Run holdfast repair first.");
    }
    if (report.mirrorProblem() != null) {
      throw new StoreUnavailableException(
          "The mirror could not be compared: " + report.mirrorProblem());
    }
  }

  private long encryptAll(LongConsumer streamsDone) {
    long done = 0;
    for (List<Head> page = page(""); !page.isEmpty(); page = page(page.getLast().streamId())) {
      List<Head> heads = page;
      try {
        store.database().change(sql -> heads.forEach(head -> encrypt(sql, head)));
      } catch (ChainWalk.Mismatch e) {
        throw new StoreSetupException(
            "A stream from "
                + heads.getFirst().streamId()
                + " on was damaged during the encryption. Run holdfast rebuild from a backup, and begin again.");
      }
      done += heads.size();
      streamsDone.accept(done);
    }
    dropOldBytes(store);
    return done;
  }

  private List<Head> page(String after) {
    return store.database().read(sql -> HeadTable.page(sql, after, STREAMS_PER_COMMIT)).stream()
        .map(HeadTable.Entry::head)
        .toList();
  }

  /** Content that is encrypted already stays, and so gets the same seals again. */
  private void encrypt(Sql sql, Head head) {
    String id = head.streamId();
    if (!store.verifies(head)) {
      throw new ChainWalk.Mismatch();
    }
    if (head.erased()) {
      return;
    }
    AtomicReference<Link> last = new AtomicReference<>(head.deleted());
    new ChainWalk(
            head,
            1,
            Long.MAX_VALUE,
            Long.MAX_VALUE,
            store.sealer(),
            row -> {
              EventRow sealed =
                  row.withPayloads(encrypted(id, row.event()), encrypted(id, row.metadata()))
                      .sealedAfter(requireNonNull(last.get()), store.sealer());
              EventTable.setContent(sql, sealed);
              last.set(sealed.link());
            })
        .finish(sql);
    Head after =
        head.endingAt(
            requireNonNull(last.get()), head.timestamp(), head.streamStatus(), store.sealer());
    HeadTable.put(sql, after);
    for (SnapshotTable.Entry entry : SnapshotTable.index(sql, id)) {
      SnapshotRow row =
          SnapshotTable.find(sql, id, entry.sequence())
              .filter(store::verifies)
              .orElseThrow(ChainWalk.Mismatch::new);
      SnapshotTable.put(
          sql,
          new SnapshotRow(
                  id,
                  row.sequence(),
                  row.timestamp(),
                  row.parent(),
                  encrypted(id, row.state()),
                  encrypted(id, row.metadata()),
                  null)
              .sealedAt(
                  !row.isTied() || row.sequence() < head.deletedTo()
                      ? row.previous()
                      : SnapshotTie.at(sql, after, row.sequence()),
                  store.sealer()));
    }
  }

  private Payload encrypted(String streamId, Payload payload) {
    return payload.map(
        bytes -> key.decrypt(streamId, bytes).isPresent() ? bytes : key.encrypt(streamId, bytes));
  }

  /** It is marked as encrypted only once it holds nothing else. */
  private void renewMirror(StoreSettings settings, StoreLocation at, Identity done) {
    try (Ledger mirror = Ledger.openToEncrypt(settings, at, store.identity())) {
      if (!mirror.identity().equals(done)) {
        checkSound(List.of());
        // Until it is whole again, nothing may take it for a copy of the store.
        mirror.setIdentity(done.withEncryption(key.id(), true));
        mirror
            .database()
            .change(sql ->
                Stream.of(
                        Table.EVENT_TAG,
                        Table.EVENT_JOURNAL,
                        Table.SNAPSHOT,
                        Table.HOLDFAST_HEAD,
                        Table.HOLDFAST_QUARANTINE)
                    .forEach(table -> sql.update("DELETE FROM @" + table.sqlName())));
        dropOldBytes(mirror);
        new StoreCopy(store).to(mirror, _ -> {});
        mirror.setIdentity(done);
      }
    }
  }

  /**
   * Receipts hold damaged records as they were found, and a database keeps replaced rows in its
   * files.
   */
  private static void dropOldBytes(Ledger ledger) {
    ledger
        .database()
        .change(sql -> {
          ReceiptTable.owners(sql)
              .forEach(owner -> ReceiptTable.eraseEvidence(sql, owner, ledger.sealer()));
          sql.dialect().erasing(sql);
        });
    if (ledger.database().dialect().isServer()) {
      Stream.of(Table.EVENT_JOURNAL, Table.SNAPSHOT, Table.HOLDFAST_RECEIPT)
          .forEach(table -> ledger.database().structure().rewrite(table, false));
    }
  }
}
