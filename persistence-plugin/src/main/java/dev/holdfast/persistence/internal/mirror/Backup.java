package dev.holdfast.persistence.internal.mirror;

import static java.util.Objects.requireNonNull;

import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.BackupReport;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.StoreUnavailableException;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.persistence.internal.audit.Inspector;
import dev.holdfast.persistence.internal.audit.Observer;
import dev.holdfast.persistence.internal.ledger.Ledger;
import dev.holdfast.persistence.internal.repair.StoreAudit;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/** Copies a store into a new H2 folder, which appears under its name only once it has verified. */
public final class Backup {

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
        try (Ledger backup = store.openCopy(settings, StoreLocation.of(staging), Access.CREATE)) {
          damaged.addAll(new StoreCopy(store).to(backup, progress));
        }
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

  static StoreAudit audit(Ledger ledger) {
    return new StoreAudit(new Inspector(ledger, Inspector.QUICK, Observer.logging("backup")));
  }

  private VerifyReport verify(StoreLocation staging) {
    try (Ledger backup = store.openCopy(settings, staging, Access.READ)) {
      VerifyReport report = audit(backup).verify(List.of(), checked -> {});
      report.damage().stream()
          .filter(receipt -> !damaged.contains(receipt.owner()))
          .findFirst()
          .ifPresent(receipt -> {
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
