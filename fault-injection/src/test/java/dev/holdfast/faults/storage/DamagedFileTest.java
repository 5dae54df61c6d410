package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Flips bits in the bytes of a closed H2 file, below anything that SQL can see. */
class DamagedFileTest {
  private static final int FLIPS = Integer.getInteger("holdfast.file-flips", 60);
  private static final List<String> IDS = Histories.ids(20);
  private static final String FILE = StoreLocation.H2_NAME + ".mv.db";
  private static final String WITNESS = StoreLocation.H2_NAME + ".witness";

  private enum Result {
    IDENTICAL,
    REPAIRED,
    QUARANTINED,
    REFUSED,
    REFUSED_AS_ROLLBACK
  }

  @TempDir Path folder;
  private Histories histories;

  @Test
  void noFlipYieldsWrongOrOlderData() throws IOException {
    Path pristine = folder.resolve("pristine");
    try (StoreFixture rig = new StoreFixture(StoreSettings.at(StoreLocation.of(pristine)))) {
      histories = rig.histories;
      for (int commit = 0; commit < 4; commit++) {
        histories.append(IDS, 2, 400);
      }
    }
    byte[] file = Files.readAllBytes(pristine.resolve(FILE));
    assertThat(outcome(pristine)).isEqualTo(Result.IDENTICAL);

    Random random = new Random(5);
    Map<Result, Integer> results = new EnumMap<>(Result.class);
    for (int flip = 0; flip < FLIPS; flip++) {
      int position = random.nextInt(file.length);
      byte[] damaged = file.clone();
      damaged[position] ^= (byte) (1 << random.nextInt(8));
      Path copy = Files.createDirectory(folder.resolve("flip-" + flip));
      Files.write(copy.resolve(FILE), damaged);
      Files.copy(pristine.resolve(WITNESS), copy.resolve(WITNESS));
      try {
        results.merge(outcome(copy), 1, Integer::sum);
      } catch (RuntimeException | AssertionError e) {
        throw new AssertionError("Flip " + flip + " at byte " + position, e);
      }
      Files.delete(copy.resolve(FILE));
    }
    System.out.println(file.length + " bytes: " + results);
    assertThat(results).containsKeys(Result.IDENTICAL, Result.REPAIRED);
  }

  @Test
  void aFileThatOpensAtAnOlderStateIsCaughtByItsWitnessAndByAMirror() throws IOException {
    Path store = folder.resolve("store");
    StoreSettings settings =
        StoreSettings.at(StoreLocation.of(store))
            .withMirror(StoreLocation.of(folder.resolve("mirror")));
    byte[] older;
    try (StoreFixture rig = new StoreFixture(settings)) {
      histories = rig.histories;
      histories.append(IDS, 2, 400);
      older = Files.readAllBytes(store.resolve(FILE));
      histories.append(IDS, 2, 400);
      rig.syncMirror();
    }
    Files.write(store.resolve(FILE), older);
    assertThat(outcome(store)).isEqualTo(Result.REFUSED_AS_ROLLBACK);

    Files.delete(store.resolve(WITNESS));
    try (StoreFixture rig = new StoreFixture(settings)) {
      assertThat(rig.store.inspector().explain(IDS.get(0), null))
          .as("the older state verifies by itself")
          .isEmpty();
      assertThat(rig.damage())
          .hasSameSizeAs(IDS)
          .allMatch(receipt -> receipt.kind() == DamageKind.ROLLBACK);
      rig.repair();
      assertThat(IDS).allMatch(id -> histories.readsBack(rig.store, id));
    }
  }

  /** Reads first, as an application would, so that wrong data cannot hide behind a repair. */
  private Result outcome(Path store) {
    try (Store opened = Store.open(StoreSettings.at(StoreLocation.of(store)), Access.WRITE)) {
      IDS.forEach(id -> histories.readsBack(opened, id));
      List<Receipt> receipts = opened.repair(null, checked -> {});
      if (!IDS.stream().allMatch(id -> histories.readsBack(opened, id))) {
        return Result.QUARANTINED;
      }
      return receipts.isEmpty() ? Result.IDENTICAL : Result.REPAIRED;
    } catch (StoreException e) {
      System.out.println("Refused: " + e.getMessage());
      assertThat(e.getMessage()).isNotBlank();
      return e.getMessage().contains("lost acknowledged writes")
          ? Result.REFUSED_AS_ROLLBACK
          : Result.REFUSED;
    }
  }
}
