package dev.holdfast.persistence.internal.mirror;

import static java.util.Objects.requireNonNull;

import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.BackupReport;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.persistence.internal.audit.Finding;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.audit.Observer;
import dev.holdfast.persistence.internal.audit.StreamAudit;
import dev.holdfast.persistence.internal.journal.ChainWalk;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.HeadTable;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.ledger.QuarantineTable;
import dev.holdfast.persistence.internal.repair.StoreAudit;
import dev.holdfast.persistence.internal.sql.Sql;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Copies a store into a new H2 folder, which appears under its name only once it has verified. */
public final class Backup {
  private static final int STREAMS_PER_COMMIT = 256;

  private final StoreSettings settings;
  private final Ledger store;
  private final Set<String> damaged = new TreeSet<>();

  public Backup(StoreSettings settings, Ledger store) {
    this.settings = settings;
    this.store = store;
  }

  public BackupReport to(Path folder, LongConsumer progress) {
    Path target = folder.toAbsolutePath();
    if (Files.exists(target)) {
      throw new StoreSetupException(folder + " exists already. A backup needs a new folder.");
    }
    try {
      Path parent = Files.createDirectories(requireNonNull(target.getParent()));
      Path staging = Files.createTempDirectory(parent, target.getFileName() + ".partial-");
      try {
        copyAll(StoreLocation.of(staging), progress);
        VerifyReport report = verify(StoreLocation.of(staging));
        for (Path file : filesIn(staging)) {
          sync(file);
        }
        sync(staging);
        Files.move(staging, target, StandardCopyOption.ATOMIC_MOVE);
        sync(parent);
        return new BackupReport(
            report.streams(), report.events(), report.snapshots(), List.copyOf(damaged));
      } finally {
        discard(staging);
      }
    } catch (IOException e) {
      throw new StoreUnavailableException("Cannot write the backup to " + folder + ": " + e, e);
    }
  }

  private void copyAll(StoreLocation staging, LongConsumer progress) {
    // Copying goes by the heads, so it would pass over a stream that has lost its head, or has run
    // past it.
    Set<String> suspects = audit(store).scan(checked -> {});
    try (Ledger backup = store.openCopy(settings, staging, Access.CREATE)) {
      store
          .database()
          .readFrozen(
              from -> {
                QuarantineTable.page(from, "", Integer.MAX_VALUE, true)
                    .forEach(entry -> leaveOut(from, backup, entry.streamId(), entry.witness()));
                for (String id : suspects) {
                  StreamAudit.run(from, store.sealer(), Inspector.QUICK, id, null).stream()
                      .filter(Finding::halts)
                      .forEach(
                          finding -> leaveOut(from, backup, finding.owner(), finding.wanted()));
                }
                long copied = 0;
                for (List<String> ids = page(from, "");
                    !ids.isEmpty();
                    ids = page(from, ids.get(ids.size() - 1))) {
                  copy(from, backup, ids.stream().filter(id -> !damaged.contains(id)).toList());
                  copied += ids.size();
                  progress.accept(copied);
                }
                return copied;
              });
    }
  }

  private static List<String> page(Sql from, String after) {
    return HeadTable.page(from, after, STREAMS_PER_COMMIT).stream()
        .map(entry -> entry.head().streamId())
        .toList();
  }

  private void copy(Sql from, Ledger backup, List<String> ids) {
    try {
      backup
          .database()
          .change(to -> ids.forEach(id -> new StreamCopy(from, to, backup).copy(Head.unborn(id))));
    } catch (ChainWalk.Mismatch e) {
      if (ids.size() > 1) {
        ids.forEach(id -> copy(from, backup, List.of(id)));
      } else {
        leaveOut(from, backup, ids.get(0), null);
      }
    }
  }

  /** Quarantines a stream in the backup, with a witness that keeps it from passing as a new one. */
  private void leaveOut(Sql from, Ledger backup, String id, @Nullable Link witness) {
    if (damaged.add(id)) {
      Link reached =
          Stream.concat(
                  Stream.ofNullable(witness),
                  HeadTable.find(from, id).filter(store::verifies).map(Head::last).stream())
              .filter(link -> link.sequence() > 0)
              .max(Comparator.comparingLong(Link::sequence))
              .orElse(new Link(1, Hash.ZERO));
      backup
          .database()
          .change(
              to ->
                  QuarantineTable.put(
                      to,
                      new QuarantineTable.Entry(
                          id,
                          true,
                          "it was damaged when this backup was made",
                          System.currentTimeMillis(),
                          0,
                          reached),
                      0));
    }
  }

  private static StoreAudit audit(Ledger ledger) {
    return new StoreAudit(new Inspector(ledger, Inspector.QUICK, Observer.logging("backup")));
  }

  private VerifyReport verify(StoreLocation staging) {
    try (Ledger backup = store.openCopy(settings, staging, Access.READ)) {
      VerifyReport report = audit(backup).verify(List.of(), checked -> {});
      report.damage().stream()
          .filter(receipt -> !damaged.contains(receipt.owner()))
          .findFirst()
          .ifPresent(
              receipt -> {
                throw new StoreUnavailableException(
                    "The backup did not verify, and was discarded: "
                        + receipt.owner()
                        + ", "
                        + receipt.summary());
              });
      return report;
    }
  }

  private static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ)) {
      channel.force(true);
    }
  }

  private static List<Path> filesIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.toList();
    }
  }

  private static void discard(Path staging) throws IOException {
    if (Files.exists(staging)) {
      for (Path file : filesIn(staging)) {
        Files.delete(file);
      }
      Files.delete(staging);
    }
  }
}
