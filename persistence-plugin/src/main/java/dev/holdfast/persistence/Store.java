package dev.holdfast.persistence;

import dev.holdfast.guard.gate.RegionMap;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.internal.adopt.Adoption;
import dev.holdfast.persistence.internal.audit.Observer;
import dev.holdfast.persistence.internal.keys.StoreEncryption;
import dev.holdfast.persistence.internal.mirror.Rebuild;
import dev.holdfast.persistence.internal.sql.Migrations;
import dev.holdfast.persistence.internal.store.LedgerStore;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Verified access to a store, with no actor system. Calls block; do not interrupt a thread inside
 * one, because that closes an H2 file until its next use.
 */
public interface Store extends AutoCloseable {
  static Store open(StoreSettings settings, Access access) {
    return new LedgerStore(settings, access, Observer.logging("local"));
  }

  /**
   * Seals, in place, a database that pekko-persistence-jdbc wrote. Stop its writers first. If it is
   * interrupted, run it again.
   *
   * @param acceptedGaps streams whose gaps the operator has found harmless; others with gaps are
   *     quarantined
   * @param progress hears the number of records sealed so far
   */
  static AdoptionReport adopt(
      StoreSettings settings, Set<String> acceptedGaps, LongConsumer progress) {
    return Adoption.run(settings, acceptedGaps, progress);
  }

  /**
   * Makes a store that cannot be opened or audited anew, from {@code backup} or else its mirror.
   * Its file or tables are kept under another name. Stop all its users first.
   */
  static RebuildReport rebuild(
      StoreSettings settings, @Nullable StoreLocation backup, LongConsumer streamsCopied) {
    return Rebuild.run(settings, backup, streamsCopied);
  }

  /**
   * Encrypts, in place, a store that was written without a key, and copies it to its mirror anew.
   * Stop all its users first. If it is interrupted, run it again.
   *
   * @return the number of streams; 0 if the store was encrypted already
   */
  static long encrypt(StoreSettings settings, LongConsumer streamsDone) {
    return StoreEncryption.run(settings, streamsDone);
  }

  /**
   * The DDL for {@code location}'s kind of database, for an administrator to apply. Connects to
   * nothing.
   */
  static String schemaScript(StoreLocation location) {
    return Migrations.script(location);
  }

  /** The id that this store shares with its mirror and backups, and with no other. */
  String id();

  Optional<StreamInfo> stream(String streamId);

  /** Streams in the order of their ids, starting after {@code after}. */
  List<StreamInfo> streams(String after, int limit);

  List<StreamInfo> streamsWithStatus(String label, String after, int limit);

  /** Quarantined streams, including those that have lost their head. */
  List<StreamInfo> quarantined(String after, int limit);

  /** Takes time in proportion to the answer. */
  long countStreams();

  /**
   * Hands over events {@code from} to {@code to}, each after its seal and its place in the chain
   * have verified.
   *
   * @throws DamagedStreamException on reaching damage, or at once if the stream is quarantined
   */
  void readEvents(String streamId, long from, long to, Consumer<StoredEvent> visitor);

  /** A stream's snapshots, oldest first, unverified. */
  List<SnapshotInfo> snapshots(String streamId);

  /** The bounds and class of each of a stream's stored regions. */
  RegionMap regions(String streamId);

  /** Audits every record, and compares heads with the mirror if there is one. Never writes. */
  VerifyReport verify(LongConsumer recordsChecked);

  /** Audits one stream. Never writes. */
  List<Receipt> verify(String streamId);

  /**
   * Audits the store and repairs what can be proved, from the CRC search, the mirror, then {@code
   * backup}.
   *
   * @return a receipt for each piece of damage, repaired or not
   */
  List<Receipt> repair(@Nullable StoreLocation backup, LongConsumer recordsChecked);

  /**
   * The same, and rewrites a table with a faulty page or index even if that blocks it for long, or
   * drops rows that a privilege could have saved.
   */
  List<Receipt> repairWithRewrite(@Nullable StoreLocation backup, LongConsumer recordsChecked);

  /** Audits and repairs one stream. */
  List<Receipt> repair(String streamId, @Nullable StoreLocation backup);

  /**
   * Makes a new head at the last of a stream's intact events. Whatever followed them is given up,
   * which is why only an operator may decide this.
   */
  default Receipt acceptHead(String streamId, String operator) {
    return acceptHead(streamId, operator, null);
  }

  /** The same, after taking back as many of the lost events as {@code backup} holds. */
  Receipt acceptHead(String streamId, String operator, @Nullable StoreLocation backup);

  /**
   * Lets streams recover although the store's database was away and the mirror cannot be reached.
   * If the database went back in time, what it forgot may then be done again.
   */
  void waiveMirror(String operator);

  /** Receipts numbered below {@code before}, newest first, of one stream or of all. */
  List<StoredReceipt> receipts(@Nullable String streamId, long before, int limit);

  /**
   * Replaces a stream's events, snapshots and evidence with a sealed tombstone, here and in the
   * mirror. An unreachable mirror follows when it is back. Backups keep their copy, but cannot
   * restore it.
   */
  default void erase(String streamId) {
    erase(streamId, null);
  }

  /** The same, with the operator's name in the tombstone. A second erasure leaves the first's. */
  void erase(String streamId, @Nullable String operator);

  /**
   * Copies the store, as of one moment, to a new H2 store in {@code folder}, and verifies the copy.
   */
  BackupReport backup(Path folder, LongConsumer streamsCopied);

  /**
   * Reads the scrubber's progress from the database, and throws unless that is reachable and takes
   * the writes that this store may make.
   */
  StoreHealth health();

  @Override
  void close();
}
