package dev.holdfast.persistence.internal.keys;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.seal.FieldReader;
import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.KeySource;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.cipher.DataKey;
import dev.holdfast.persistence.internal.cipher.RecordCipher;
import dev.holdfast.persistence.internal.journal.EventReader;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.EventTable;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.internal.mirror.Mirror;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The keys of an open store. Its identity names the first. Each rotation adds an event to {@link
 * #KEY_STREAM} with all earlier keys, encrypted under the new one, so the newest key alone opens
 * everything. That stream is sealed, mirrored and repaired like any other.
 */
public final class Keyring implements RecordCipher {
  private static final Logger LOG = LoggerFactory.getLogger(Keyring.class);

  /** {@code current} encrypts new records. It is null while no key is known to be the store's. */
  private record Keys(@Nullable DataKey current, Map<Integer, DataKey> all) {}

  private final Inspector inspector;
  private final Ledger ledger;
  private final KeySource source;
  private final Mirror mirror;
  private final boolean encrypted;
  private final ReentrantLock refreshing = new ReentrantLock();
  private volatile @Nullable Keys keys;

  /**
   * Refuses keys that do not fit the store. With none, it opens all the same, for work that reads
   * no content.
   */
  public Keyring(Inspector inspector, KeySource source, Mirror mirror) {
    this.inspector = inspector;
    this.ledger = inspector.ledger();
    this.source = source;
    this.mirror = mirror;
    this.encrypted = ledger.identity().firstKey() != null;
    refresh();
  }

  public boolean isEncrypted() {
    return encrypted;
  }

  /** Throws unless records can be read and written. */
  public void checkUsable() {
    if (encrypted) {
      var _ = keys();
    }
  }

  /** Asks the source again, learns of others' rotations, and rotates if the first key is new. */
  public void refresh() {
    refreshing.lock();
    try {
      List<DataKey> given =
          source.keys().stream().map(key -> DataKey.derive(key, ledger.identity().id())).toList();
      if (!given.isEmpty() && !encrypted) {
        throw new StoreSetupException(
            "An encryption key is given, but the store at "
                + ledger.location()
                + " is not encrypted. Stop its nodes, and run holdfast encrypt.");
      }
      while (!given.isEmpty() && !load(given)) {
        LOG.debug("The keys have changed, and are read again");
      }
    } finally {
      refreshing.unlock();
    }
  }

  @Override
  public byte[] encrypt(String streamId, byte[] content) {
    if (!encrypted) {
      return content;
    }
    if (keys().current == null) {
      refresh();
    }
    DataKey current = keys().current;
    if (current == null) {
      throw new StoreUnavailableException(
          "Nothing is written until "
              + KEY_STREAM
              + " is repaired, since the given key cannot be checked");
    }
    return current.encrypt(streamId, content);
  }

  @Override
  public byte[] decrypt(String streamId, byte[] stored) {
    if (!encrypted) {
      return stored;
    }
    if (!keys().all.containsKey(DataKey.idOf(stored))) {
      refresh();
    }
    return Optional.ofNullable(keys().all.get(DataKey.idOf(stored)))
        .flatMap(key -> key.decrypt(streamId, stored))
        .orElseThrow(() ->
            new StoreSetupException(
                "A record of "
                    + streamId
                    + " is intact, but none of the given encryption keys opens it. Give the store's earlier keys too."));
  }

  private Keys keys() {
    Keys known = keys;
    if (known == null) {
      throw new StoreSetupException(
          "The store at " + ledger.location() + " is encrypted. Set HOLDFAST_ENCRYPTION_KEY.");
    }
    return known;
  }

  /** False if it has to be done again. */
  private boolean load(List<DataKey> given) {
    Map<Integer, DataKey> all = new HashMap<>(keys == null ? Map.of() : keys().all);
    given.forEach(key -> all.put(key.id(), key));
    Head head;
    AtomicReference<byte[]> last = new AtomicReference<>();
    try {
      head = inspector.usableHead(KEY_STREAM);
      new EventReader(ledger, inspector)
          .read(
              head,
              Math.max(1, head.sequence()),
              Long.MAX_VALUE,
              1,
              row -> last.set(row.payload()));
    } catch (DamagedStreamException e) {
      // Until it is repaired, which may well be what the store is opened for.
      keys = salvaged(given, all);
      return true;
    }
    byte[] earlier = last.get();
    DataKey current =
        all.get(
            earlier == null
                ? requireNonNull(ledger.identity().firstKey())
                : (Integer) DataKey.idOf(earlier));
    if (current == null) {
      throw new StoreSetupException(
          "The store at "
              + ledger.location()
              + " is encrypted with another key than the one that is given. To rotate, give the new key and then the old one.");
    }
    Map<Integer, DataKey> used = new TreeMap<>(Map.of(current.id(), current));
    if (earlier != null) {
      used.putAll(keysIn(current.decrypt(KEY_STREAM, earlier).orElseThrow()));
    }
    all.putAll(used);
    keys = new Keys(current, Map.copyOf(all));
    if (used.containsKey(given.getFirst().id())
        || !ledger.database().isWritable()
        || !mirrorAllowsRotation()) {
      return true;
    }
    rotate(head, given.getFirst(), used.values());
    return false;
  }

  /**
   * What the intact events of a damaged key stream still give. Only a key that they or the identity
   * vouch for may encrypt.
   */
  private Keys salvaged(List<DataKey> given, Map<Integer, DataKey> all) {
    List<byte[]> events = new ArrayList<>();
    new EventReader(ledger, inspector).salvage(KEY_STREAM, (row, _) -> events.add(row.payload()));
    Set<Integer> vouched = new HashSet<>(Set.of(requireNonNull(ledger.identity().firstKey())));
    for (byte[] event : events.reversed()) {
      Optional.ofNullable(all.get(DataKey.idOf(event)))
          .flatMap(key -> key.decrypt(KEY_STREAM, event))
          .ifPresent(content -> {
            vouched.add(DataKey.idOf(event));
            all.putAll(keysIn(content));
          });
    }
    DataKey current = keys == null ? null : keys().current;
    return new Keys(
        current != null
            ? current
            : given.stream().filter(key -> vouched.contains(key.id())).findFirst().orElse(null),
        Map.copyOf(all));
  }

  private static Map<Integer, DataKey> keysIn(byte[] content) {
    Map<Integer, DataKey> found = new HashMap<>();
    for (FieldReader fields = new FieldReader(content); fields.hasNext(); ) {
      DataKey key = new DataKey((int) fields.number(), fields.bytes());
      found.put(key.id(), key);
    }
    return found;
  }

  /**
   * A store that went back in time must get its rotations from the mirror, and not make rival ones.
   */
  private boolean mirrorAllowsRotation() {
    try {
      if (mirror.isConfigured()) {
        mirror.inspector().ledger().intactHead(KEY_STREAM).ifPresent(inspector::confront);
      }
      var _ = inspector.usableHead(KEY_STREAM);
      return true;
    } catch (StoreUnavailableException | DamagedStreamException e) {
      LOG.warn("The new encryption key is not in use yet, so keep the old one. {}", e.getMessage());
      return false;
    }
  }

  /**
   * One commit, so a kill leaves the old key or the new. It does nothing if another process was
   * first.
   */
  private void rotate(Head head, DataKey next, Collection<DataKey> earlier) {
    FieldWriter fields = new FieldWriter(64 * earlier.size());
    earlier.forEach(key -> fields.number(key.id()).bytes(key.bytes()));
    long now = System.currentTimeMillis();
    EventRow row =
        new EventRow(
                0,
                KEY_STREAM,
                head.sequence() + 1,
                false,
                "",
                now,
                "",
                new Payload(0L, "", next.encrypt(KEY_STREAM, fields.toBytes())),
                Payload.NONE,
                null,
                null)
            .sealedAfter(head.last(), ledger.sealer());
    ledger
        .database()
        .change(sql -> {
          sql.dialect().lockForMigration(sql);
          if (HeadTable.lock(sql, KEY_STREAM).map(Head::sequence).orElse(0L) == head.sequence()) {
            EventTable.insert(sql, row);
            HeadTable.put(
                sql, head.endingAt(row.link(), now, head.streamStatus(), ledger.sealer()));
          }
        });
    mirror.copyNow(KEY_STREAM);
    LOG.info("The store at {} has a new encryption key", ledger.location());
  }
}
