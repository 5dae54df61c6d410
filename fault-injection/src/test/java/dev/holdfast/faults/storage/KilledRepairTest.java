package dev.holdfast.faults.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

/** One process repairs many stores at once, each held at another step, and is then killed. */
class KilledRepairTest {
  private static final Row VICTIM = Row.event("a", 2);
  @TempDir Path folder;

  private record Case(TestDatabase database, Map<Row, Sealed> original, Map<Row, Sealed> damaged) {}

  @OnEachBackend
  @Tag("long")
  void aKillAtAnyStepLeavesTheRecordWhollyOldOrWhollyRepaired(Backend backend) throws Exception {
    List<String> steps = new ArrayList<>();
    repair(damagedStore(backend).database.url(), () -> {}, steps::add);
    assertThat(steps).anyMatch(step -> step.contains("holdfast_receipt"));
    List<Case> cases = steps.stream().map(step -> damagedStore(backend)).toList();

    ProcessBuilder command =
        new ProcessBuilder(
                ChildJvm.command(List.of("-XX:TieredStopAtLevel=1"), KilledRepairTest.class))
            .redirectError(folder.resolve("errors").toFile());
    // A variable, since the URLs may hold a password.
    command
        .environment()
        .put(
            "STORES",
            cases.stream().map(one -> one.database.url()).collect(Collectors.joining("\n")));
    Process process = command.start();
    try {
      assertThat(process.inputReader(UTF_8).readLine())
          .as(() -> org.assertj.core.util.Files.contentOf(folder.resolve("errors").toFile(), UTF_8))
          .isEqualTo("held");
    } finally {
      process.destroyForcibly();
    }
    assertThat(process.waitFor()).as("killed by SIGKILL").isEqualTo(137);

    // The commit before the repair's own halts the stream.
    int halting = steps.subList(0, steps.lastIndexOf("COMMIT")).lastIndexOf("COMMIT");
    for (int step = 0; step < steps.size(); step++) {
      Case one = cases.get(step);

      try (StoreFixture rig = new StoreFixture(one.database.settings())) {
        // H2 may lose a commit until the checkpoint that follows it, and nobody is told before
        // that.
        boolean committed =
            step == steps.size() - 1
                || (step >= steps.lastIndexOf("COMMIT") && rig.image("a").equals(one.original));
        assertThat(rig.image("a"))
            .as(
                "after step %d of %s",
                step, steps.stream().map(sql -> sql.substring(0, 6)).toList())
            .isEqualTo(committed ? one.original : one.damaged);
        assertThat(rig.receipts("a")).hasSize(committed ? 1 : 0);
        if (step > halting) {
          assertThat(rig.quarantined()).hasSize(committed ? 0 : 1);
        }
        rig.repair();
        assertThat(rig.image("a")).isEqualTo(one.original);
        assertThat(rig.receipts("a"))
            .extracting(Receipt::outcome)
            .containsExactly(Outcome.REPAIRED);
        rig.assertWhole();
      }
    }
    System.out.println(backend + ": killed at each of " + steps.size() + " steps");
  }

  /** The process to kill. It holds the repair of the n-th store after its n-th step. */
  public static void main(String[] arguments) throws InterruptedException {
    List<String> urls = System.getenv("STORES").lines().toList();
    java.util.concurrent.Phaser opened = new java.util.concurrent.Phaser(urls.size());
    CountDownLatch held = new CountDownLatch(urls.size());
    Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {
      LoggerFactory.getLogger(KilledRepairTest.class).error("A repair failed", e);
      Runtime.getRuntime().halt(1);
    });
    for (int i = 0; i < urls.size(); i++) {
      String url = urls.get(i);
      AtomicInteger stepsLeft = new AtomicInteger(i);
      new Thread(
              () -> {
                repair(
                    url,
                    opened::arriveAndAwaitAdvance,
                    step -> {
                      if (stepsLeft.getAndDecrement() == 0) {
                        held.countDown();
                        new Semaphore(0).acquireUninterruptibly();
                      }
                    });
                throw new IllegalStateException("The repair ended before its step");
              })
          .start();
    }
    held.await();
    System.out.println("held");
  }

  private static void repair(String url, Runnable onOpen, Consumer<String> afterStep) {
    try (InterceptedDataSource source = new InterceptedDataSource(url);
        Store store =
            Store.open(
                StoreSettings.at(StoreLocation.of(url).withDataSource(source.dataSource())),
                Access.WRITE)) {
      onOpen.run();
      source.afterEachStep(afterStep);
      store.repair("a", null);
    }
  }

  private Case damagedStore(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (StoreFixture rig = new StoreFixture(database.settings())) {
      rig.histories.append("a", 3);
      Map<Row, Sealed> original = rig.image("a");
      rig.faults.flip(VICTIM, "event_payload", 9, 1);
      return new Case(database, original, rig.image("a"));
    }
  }
}
