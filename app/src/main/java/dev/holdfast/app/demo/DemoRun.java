package dev.holdfast.app.demo;

import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.VerifyReport;
import dev.holdfast.session.archive.Archive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What a demo plays on: a store, a payment receiver, and a record of its checks. */
final class DemoRun implements AutoCloseable {
  final Path folder = Files.createTempDirectory("holdfast-demo");
  final Receiver receiver = new Receiver();

  private final Consumer<String> out;
  private boolean held = true;

  DemoRun(Consumer<String> out) throws IOException {
    this.out = out;
  }

  Payments start() {
    return new Payments(folder, receiver.url(), (payments, turn) -> {});
  }

  StoreLocation location() {
    return StoreLocation.of(folder);
  }

  /** Reads the store while no node has it open. */
  <T> T read(BiFunction<Store, Archive, T> query) {
    try (Store store = Store.open(StoreSettings.at(location()), Access.READ)) {
      return query.apply(store, new Archive(store));
    }
  }

  void say(String line) {
    out.accept("        " + line);
  }

  void check(boolean claim, String line) {
    held &= claim;
    out.accept((claim ? "  ok    " : "  FAIL  ") + line);
  }

  void checkDeliveries(int expected) {
    check(
        receiver.deliveries() == expected && receiver.duplicates() == 0,
        "the receiver counts "
            + receiver.deliveries()
            + " deliveries and "
            + receiver.duplicates()
            + " duplicates");
  }

  void checkStoreVerifies() {
    VerifyReport report = read((store, archive) -> store.verify(checked -> {}));
    check(
        report.isClean(),
        "verify: "
            + report.events()
            + " events, "
            + report.snapshots()
            + " snapshots, "
            + report.damage().size()
            + " damaged");
  }

  boolean allHeld() {
    return held;
  }

  @Override
  public void close() throws IOException {
    receiver.close();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
