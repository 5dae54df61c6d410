package dev.holdfast.app;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.faults.storage.DataFile;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreException;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.StoreSetupException;
import dev.holdfast.persistence.testing.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Damages the real files of a store, one seeded fault in each copy of it. The properties
 * holdfast.disk.flips, .pages, .databases, .seed and .conversations make it the whole campaign.
 */
class DiskDamageTest {
  private static final int FLIPS = Integer.getInteger("holdfast.disk.flips", 4);
  private static final int PAGES = Integer.getInteger("holdfast.disk.pages", 2);

  private enum Result {
    HARMLESS,
    RESTORED,
    QUARANTINED,
    REFUSED,
    WRONG
  }

  /** A flip of {@code bit}, or with none a zeroed or torn page. */
  private record Fault(DataFile file, int offset, int bit, String kind) {
    long page() {
      return offset / file.pageBytes();
    }

    void applyTo(DataFile copy) {
      switch (kind) {
        case "flip" -> copy.flip(offset, bit);
        case "zeroed" -> copy.zero(page());
        default -> copy.tear(page());
      }
    }

    @Override
    public String toString() {
      return kind + " at byte " + offset + " bit " + bit + " of " + file.name();
    }
  }

  @TempDir Path folder;
  private final List<String> wrong = new ArrayList<>();
  private final Set<Fault> blockingIndexes = new HashSet<>();

  /** Any of postgresql, encrypted, checksums and h2. All but the last are on PostgreSQL. */
  static String[] databases() {
    return System.getProperty("holdfast.disk.databases", "encrypted,h2").split(",", -1);
  }

  @ParameterizedTest
  @MethodSource("databases")
  @Timeout(value = 2, unit = TimeUnit.HOURS)
  @Tag("long")
  void noFaultIsWrongOrSilentAndAMirrorMakesEverySessionWhole(String database) throws IOException {

    Random random = new Random(Long.getLong("holdfast.disk.seed", 1));
    PostgresServer server =
        database.equals("h2")
            ? null
            : PostgresServer.launchOrSkip(
                "fsync=off",
                "autovacuum=off",
                "shared_buffers=16MB",
                database.equals("checksums") ? PostgresServer.CHECKSUMS : "jit=off");
    try (Specimen specimen =
        new Specimen(folder, server, conversations(random), database.equals("encrypted"))) {
      Map<String, Map<Result, Integer>> table = new TreeMap<>();
      int inPayloads = 0;
      for (int number = 0; number < FLIPS + PAGES; number++) {
        Fault fault = choose(specimen, random, number);
        Result alone = trial(specimen, fault, false);
        // A mirror changes nothing for a fault that needs no source, unless it spares the
        // privilege.
        Result mirrored =
            alone == Result.HARMLESS || (alone == Result.RESTORED && !database.equals("checksums"))
                ? alone
                : trial(specimen, fault, true);
        String kind = number < FLIPS ? "flips" : "pages";
        table
            .computeIfAbsent(kind + " alone", any -> new EnumMap<>(Result.class))
            .merge(alone, 1, Integer::sum);
        table
            .computeIfAbsent(kind + " with a mirror", any -> new EnumMap<>(Result.class))
            .merge(mirrored, 1, Integer::sum);
        inPayloads += number < FLIPS && specimen.isInPayload(fault.file, fault.offset) ? 1 : 0;
      }
      System.out.println(
          database
              + ", "
              + specimen.contents.streams().size()
              + " sessions, "
              + specimen.files.size()
              + " files, "
              + inPayloads
              + " flips in payloads, "
              + blockingIndexes.size()
              + " indexes that stopped queries: "
              + table);

      assertThat(wrong).isEmpty();
      if (server != null && FLIPS >= 100) {
        assertThat(table.get("flips alone").getOrDefault(Result.QUARANTINED, 0))
            .isLessThanOrEqualTo(FLIPS / 10);
      }
      try (Store mirror = Store.open(StoreSettings.at(specimen.mirror), Access.READ)) {
        assertThat(Contents.of(mirror, specimen.contents.streams().keySet()))
            .isEqualTo(specimen.contents);
      }
    }
  }

  /** Every other fault takes the files in turn. The rest fall on any byte of any file alike. */
  private static Fault choose(Specimen specimen, Random random, int number) {
    List<DataFile> files = specimen.files;
    DataFile file = files.get(number / 2 % files.size());
    if (number % 2 == 1) {
      long at = random.nextLong(files.stream().mapToLong(DiskDamageTest::size).sum());
      for (int index = 0; at >= 0; index++) {
        file = files.get(index);
        at -= size(file);
      }
    }
    return new Fault(
        file,
        random.nextInt(size(file)),
        random.nextInt(8),
        number < FLIPS ? "flip" : random.nextBoolean() ? "zeroed" : "torn");
  }

  private static int size(DataFile file) {
    return (int) file.path().toFile().length();
  }

  private Result trial(Specimen specimen, Fault fault, boolean mirrored) throws IOException {
    String copy = specimen.copy();
    fault.applyTo(specimen.inCopy(copy, fault.file));
    specimen.grant(!mirrored);
    StoreSettings settings =
        StoreSettings.at(specimen.location(copy)).withMirror(mirrored ? specimen.mirror : null);
    try {
      Result result;
      try {
        result = judge(specimen, fault, settings);
      } catch (StoreException refusal) {
        if (specimen.isServer()) {
          throw refusal;
        }
        assertThat(refusal.getMessage()).doesNotEndWith("null");
        result = mirrored ? rebuilt(specimen, settings, refusal) : Result.REFUSED;
      }
      if (result != Result.HARMLESS) {
        specimen.maintain(copy);
      }
      return result;
    } catch (RuntimeException | AssertionError e) {
      wrong.add(
          fault
              + (mirrored ? ", with a mirror: " : ": ")
              + e.toString().lines().limit(6).collect(Collectors.joining(" ")));
      System.out.println(wrong.getLast());
      specimen.restart();
      return Result.WRONG;
    } finally {
      specimen.discard(copy);
    }
  }

  /** Reads first, as an application would, so that wrong data cannot hide behind a repair. */
  private Result judge(Specimen specimen, Fault fault, StoreSettings settings) {
    Contents original = specimen.contents;
    Set<String> ids = original.streams().keySet();
    try (Store store = Store.open(settings, Access.WRITE)) {
      boolean clean = store.verify(checked -> {}).isClean();
      Contents before;
      try {
        before = Contents.of(store, ids);
      } catch (StoreException e) {
        // Some faults of an index stop every query that needs it, until the repair.
        if (clean || !fault.file.name().contains("(index")) {
          throw e;
        }
        blockingIndexes.add(fault);
        before = original;
      }
      assertThat(before.contradicts(original)).as("a reader got wrong data").isFalse();
      if (clean) {
        assertThat(before.equals(original)).as("the damage is silent").isTrue();
        return Result.HARMLESS;
      }
      List<Receipt> receipts = store.repair(null, checked -> {});
      receipts.stream()
          .filter(receipt -> receipt.source().contains("holdfast rebuild"))
          .findFirst()
          .ifPresent(receipt -> {
            throw new StoreException(receipt.source());
          });
      Contents after = Contents.of(store, ids);
      assertThat(after.contradicts(original) || after.hides(original))
          .as("the repair left wrong data")
          .isFalse();
      assertThat(specimen.streamsIn(fault.file, fault.page()))
          .as("the streams that may halt")
          .containsAll(before.halted())
          .containsAll(after.halted());
      assertThat(receipts)
          .extracting(Receipt::owner)
          .as("those with receipts")
          .isNotEmpty()
          .containsAll(after.halted());
      if (fault.kind.equals("flip")
          && specimen.isInPayload(fault.file, fault.offset)
          && settings.mirror() == null) {
        assertThat(receipts.stream().flatMap(receipt -> receipt.flips().stream()))
            .as("the named flip")
            .anyMatch(flip -> flip.field().equals("event_payload") && flip.bit() == fault.bit);
        assertThat(after.halted()).isEmpty();
      }
      if (settings.mirror() != null) {
        assertThat(after.halted()).as("halted despite the mirror").isEmpty();
      }
      if (!after.halted().isEmpty()) {
        return Result.QUARANTINED;
      }
      assertThat(store.verify(checked -> {}).damage())
          .extracting(Receipt::summary)
          .as("left after the repair")
          .isEmpty();
      return Result.RESTORED;
    }
  }

  private static Result rebuilt(Specimen specimen, StoreSettings settings, StoreException failure) {
    try {
      Store.rebuild(settings, null, copied -> {});
    } catch (StoreSetupException refusal) {
      // A repair that failed may still have left a sound file. Do as the refusal says.
      System.out.println("Sound after a failure: " + Throwables.getStackTrace(failure));
      assertThat(refusal)
          .hasMessageContaining("is sound")
          .hasMessageEndingWith("run holdfast repair.");
      try (Store store = Store.open(settings, Access.WRITE)) {
        store.repair(null, checked -> {});
      }
    }
    try (Store store = Store.open(settings, Access.WRITE)) {
      assertThat(Contents.of(store, specimen.contents.streams().keySet()).equals(specimen.contents))
          .as("whole after the rebuild")
          .isTrue();
    }
    return Result.RESTORED;
  }

  /** The given conversations, or made-up ones whose messages are from a line to some pages long. */
  private Path conversations(Random random) throws IOException {
    String given = System.getProperty("holdfast.disk.conversations");
    return given != null
        ? Path.of(given)
        : Files.write(
            folder.resolve("conversations.jsonl"),
            IntStream.range(0, 8)
                .mapToObj(number ->
                    Pattern.compile("first|answer")
                        .matcher(Cli.conversation("c" + number, 2 + 2 * number))
                        .replaceAll(word ->
                            random
                                .ints(1 << random.nextInt(12), 0, 5000)
                                .mapToObj(value -> Integer.toString(value, 36))
                                .collect(Collectors.joining(" "))))
                .toList());
  }
}
