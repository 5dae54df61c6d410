package dev.holdfast.persistence.internal.mirror;

import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.RebuildReport;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.StoreTable;
import dev.holdfast.persistence.internal.ledger.StoreTable.Identity;
import dev.holdfast.persistence.internal.sql.Structure;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a store anew from its mirror or a backup. */
public final class Rebuild {
  private static final Logger LOG = LoggerFactory.getLogger(Rebuild.class);
  private static final int PAGE = 1000;

  private Rebuild() {}

  public static RebuildReport run(
      StoreSettings settings, @Nullable StoreLocation backup, LongConsumer progress) {
    StoreLocation from = backup != null ? backup : settings.mirror();
    if (from == null || from.equals(settings.location())) {
      throw new StoreSetupException(
          "A rebuild needs a mirror or a backup, other than the store itself");
    }
    try (Ledger source = Ledger.open(settings.withLocation(from), Access.READ)) {
      refuseIfSound(settings, source);
      String movedTo = Structure.moveAside(settings.location()).orElse(null);
      try (Ledger store = source.openToRebuild(settings)) {
        Set<String> damaged = new StoreCopy(source).to(store, progress);
        markUnfinished(store);
        VerifyReport report = Backup.audit(store).verify(List.of(), checked -> {});
        Identity identity = store.identity();
        store
            .database()
            .change(sql -> {
              StoreTable.update(sql, identity.adopted(), store.sealer());
              // The mirror may know more than a backup did.
              StoreTable.setCompared(sql, "");
            });
        return new RebuildReport(report.streams(), report.events(), List.copyOf(damaged), movedTo);
      }
    }
  }

  /** A store that can still be repaired may hold records that no copy has. */
  private static void refuseIfSound(StoreSettings settings, Ledger source) {
    String id = null;
    boolean sound = false;
    try (Ledger store = Ledger.open(settings, Access.WRITE)) {
      id = store.identity().id();
      // An H2 file can be readable, and yet take no write.
      store.database().change(sql -> {});
      sound =
          Backup.audit(store).verify(List.of(), checked -> {}).isClean()
              && store.database().read(HeadTable::count) > 0;
    } catch (StoreException e) {
      LOG.info("The store is not sound: {}", e.getMessage());
    }
    if (id != null && !id.equals(source.identity().id())) {
      throw new StoreSetupException(
          source.location() + " belongs to store " + source.identity().id() + ", not to " + id);
    }
    if (sound) {
      throw new StoreSetupException(
          "The store at "
              + settings.location()
              + " is sound. To bring it up to date from a copy, run holdfast repair.");
    }
  }

  /** A stream that was waiting for something may have gone on after the copy was made. */
  private static void markUnfinished(Ledger store) {
    Instant now = Instant.now();
    for (String after = ""; after != null; ) {
      String from = after;
      after =
          store
              .database()
              .write(sql -> {
                List<HeadTable.Entry> page = HeadTable.page(sql, from, PAGE);
                page.stream()
                    .map(HeadTable.Entry::head)
                    .filter(head ->
                        !head.streamStatus().isAtRest() && head.streamStatus().lostEvents() == 0)
                    .forEach(head ->
                        HeadTable.put(
                            sql,
                            head.endingAt(
                                head.last(),
                                head.timestamp(),
                                StreamStatus.afterLoss(1, now),
                                store.sealer())));
                return page.isEmpty()
                    ? Optional.<String>empty()
                    : Optional.of(page.getLast().head().streamId());
              })
              .orElse(null);
    }
  }
}
