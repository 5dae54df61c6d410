package dev.holdfast.persistence.internal.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.guard.attribution.Attribution;
import dev.holdfast.guard.attribution.SearchBudget;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.internal.cipher.DataKey;
import dev.holdfast.persistence.internal.ledger.StoreTable.Identity;
import dev.holdfast.persistence.internal.sql.Database;
import dev.holdfast.persistence.internal.sql.Migrations;
import dev.holdfast.persistence.internal.sql.RefusedStatementException;
import dev.holdfast.persistence.internal.sql.Sql;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * An open database whose schema, identity and key have been checked: a store, a mirror or a backup.
 */
public record Ledger(Database database, Sealer sealer, Identity identity, StoreLocation location)
    implements AutoCloseable {

  /** The unfinished work that a store is opened to go on with. */
  private enum Purpose {
    USE,
    ADOPT,
    ENCRYPT
  }

  /** Opens a store of its own. */
  public static Ledger open(StoreSettings settings, Access access) {
    return open(settings, settings.location(), access, null, Purpose.USE);
  }

  /** Opens a database that the stock plugin wrote, or whose adoption was interrupted. */
  public static Ledger openToAdopt(StoreSettings settings) {
    return open(settings, settings.location(), Access.WRITE, null, Purpose.ADOPT);
  }

  /** Opens a mirror or backup of this store. */
  public Ledger openCopy(StoreSettings settings, StoreLocation at, Access access) {
    if (at.equals(location)) {
      throw new StoreSetupException(
          "A mirror or backup must be another database than the store at " + location);
    }
    return open(settings, at, access, identity, Purpose.USE);
  }

  /**
   * Creates the store of which this is a copy. It opens for nobody else until its identity says
   * that it is finished.
   */
  public Ledger openToRebuild(StoreSettings settings) {
    return open(settings, settings.location(), Access.CREATE, identity, Purpose.ADOPT);
  }

  /** Opens a store, or the mirror of {@code copyOf}, however far its encryption has come. */
  public static Ledger openToEncrypt(
      StoreSettings settings, StoreLocation at, @Nullable Identity copyOf) {
    return open(
        settings,
        at,
        copyOf == null ? Access.WRITE : Access.CREATE,
        copyOf == null ? null : new Identity(copyOf.id(), copyOf.keyed(), false, null, false),
        Purpose.ENCRYPT);
  }

  private static Ledger open(
      StoreSettings settings,
      StoreLocation location,
      Access access,
      @Nullable Identity copyOf,
      Purpose purpose) {
    boolean adopt = purpose == Purpose.ADOPT;
    Database database = Database.open(location, settings.poolSize(), access);
    try {
      boolean keyed = !settings.signingKey().isEmpty();
      Sealer sealer = keyed ? Sealer.keyed(settings.signingKey().getBytes(UTF_8)) : Sealer.plain();
      database.checkSuitable();
      int version = Migrations.version(database);
      Optional<Sealed> stored =
          version == 0 ? Optional.empty() : StoreTable.identity(database, sealer);
      if (stored.isEmpty()) {
        checkCanCreate(database, location, access, adopt, version);
      }
      if (access != Access.READ || version < Migrations.READABLE || version > Migrations.CURRENT) {
        migrate(database, location, version, settings.migrate() && access != Access.READ);
      }
      database.opened();
      Identity identity =
          verified(
              stored.orElseGet(
                  () -> create(database, fresh(settings, keyed, copyOf, adopt), sealer)),
              sealer,
              keyed,
              location);
      if (identity.encrypting() && purpose != Purpose.ENCRYPT) {
        throw new StoreSetupException(
            "The encryption of " + location + " is not finished. Run holdfast encrypt again.");
      }
      if (identity.adopting() && !adopt) {
        throw new StoreSetupException(
            "The adoption or rebuild of "
                + location
                + " is not finished. Run holdfast adopt, or holdfast rebuild, again.");
      }
      if (copyOf != null && !identity.id().equals(copyOf.id())) {
        throw new StoreSetupException(
            location + " belongs to store " + identity.id() + ", not to " + copyOf.id());
      }
      if (copyOf != null
          && purpose != Purpose.ENCRYPT
          && !Objects.equals(identity.firstKey(), copyOf.firstKey())) {
        // Its records have other seals, so each would look like a rival history.
        throw new StoreSetupException(
            location
                + " and the store are not from the same side of its encryption. For a mirror, run holdfast encrypt again with it.");
      }
      if (copyOf == null && access != Access.READ) {
        skipCopiedOrderings(database);
      }
      if (access != Access.READ) {
        StoreTable.noteIdentity(database, identity, sealer);
      }
      return new Ledger(database, sealer, identity, location);
    } catch (RuntimeException e) {
      database.abandon();
      throw e;
    }
  }

  /** An adopted database holds records already, so it is not encrypted. */
  private static Identity fresh(
      StoreSettings settings, boolean keyed, @Nullable Identity copyOf, boolean adopt) {
    if (copyOf != null) {
      return new Identity(copyOf.id(), keyed, adopt, copyOf.firstKey(), false);
    }
    Identity plain = new Identity(UUID.randomUUID().toString(), keyed, adopt, null, false);
    return settings.encryptionKeys().keys().stream()
        .findFirst()
        .filter(_ -> !adopt)
        .map(key -> plain.withEncryption(DataKey.derive(key, plain.id()).id(), false))
        .orElse(plain);
  }

  private static void checkCanCreate(
      Database database, StoreLocation location, Access access, boolean adopt, int version) {
    if (version > 0 && database.read(HeadTable::count) > 0) {
      throw new StoreUnavailableException(
          "The store at "
              + location
              + " has lost its identity. Run holdfast rebuild, or copy the row of holdfast_store from a mirror or backup.");
    }
    if (!adopt && Migrations.holdsRecords(database)) {
      throw new StoreSetupException(
          location
              + " holds unsealed records of pekko-persistence-jdbc. Seal them with holdfast adopt.");
    }
    if (!adopt && access != Access.CREATE) {
      throw new StoreUnavailableException("There is no store at " + location);
    }
  }

  private static void migrate(
      Database database, StoreLocation location, int version, boolean allowed) {
    if (version > Migrations.CURRENT) {
      throw new StoreSetupException(
          "The store at "
              + location
              + " has schema version "
              + version
              + ", and this release knows "
              + Migrations.CURRENT
              + ". Upgrade Holdfast.");
    }
    if (version < Migrations.CURRENT) {
      if (!allowed) {
        throw new StoreSetupException(
            "The store at "
                + location
                + " has schema version "
                + version
                + " and needs "
                + Migrations.CURRENT
                + ". Apply the output of holdfast schema, or open it for writing with holdfast.store.migrate = on.");
      }
      Migrations.apply(database, version);
    }
  }

  private static Sealed create(Database database, Identity identity, Sealer sealer) {
    try {
      database.change(sql -> StoreTable.create(sql, identity, sealer));
    } catch (RefusedStatementException e) {
      if (e.reason() != RefusedStatementException.Reason.DUPLICATE_KEY) {
        throw e;
      }
    }
    return StoreTable.identity(database, sealer).orElseThrow();
  }

  private static Identity verified(
      Sealed record, Sealer sealer, boolean keyed, StoreLocation location) {
    if (sealer.verifies(record)) {
      return StoreTable.decode(record);
    }
    if (record.storedCrc() != record.computedCrc()) {
      return Attribution.restore(record, sealer, SearchBudget.DEFAULT)
          .map(StoreTable::decode)
          .orElseThrow(() ->
              new StoreUnavailableException(
                  "The identity of the store at "
                      + location
                      + " is damaged. Run holdfast rebuild, or copy the row of holdfast_store from a mirror or backup."));
    }
    String problem =
        !keyed
            ? "is signed: set holdfast.store.signing-key"
            : StoreTable.decode(record).keyed()
                ? "is signed with another key than holdfast.store.signing-key"
                : "was created without a signing key, and cannot be given one";
    throw new StoreSetupException("The store at " + location + " " + problem);
  }

  /** A mirror or backup that is put into service holds orderings that it never handed out. */
  private static void skipCopiedOrderings(Database database) {
    long max =
        RefusedStatementException.unlessUnreadable(() -> database.read(EventTable::maxOrdering))
            .orElse(0L);
    if (max > database.read(sql -> sql.dialect().lastOrdering(sql))) {
      database.change(sql -> sql.dialect().setLastOrdering(sql, max));
    }
  }

  /** {@link #identity} stays as it was. */
  public void setIdentity(Identity changed) {
    database.change(sql -> StoreTable.update(sql, changed, sealer));
    StoreTable.noteIdentity(database, changed, sealer);
  }

  public boolean verifies(SealedRow row) {
    return sealer.verifies(row.fields(), row.seal());
  }

  /** The stream's head, if it has one that verifies. */
  public Optional<Head> intactHead(String streamId) {
    return database.read(sql -> HeadTable.find(sql, streamId)).filter(this::verifies);
  }

  /** Replaces a stream, and all evidence of its content, with {@code tombstone}. */
  public void erase(Sql sql, Head tombstone) {
    String id = tombstone.streamId();
    sql.dialect().erasing(sql);
    QuarantineTable.delete(sql, id);
    HeadTable.put(sql, tombstone);
    EventTable.delete(sql, EventTable.all(id));
    SnapshotTable.deleteAll(sql, id);
    ReceiptTable.eraseEvidence(sql, id, sealer);
  }

  @Override
  public void close() {
    database.close();
  }
}
