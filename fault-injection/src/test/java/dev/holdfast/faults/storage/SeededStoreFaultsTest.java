package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.io.TempDir;

/** One seeded fault in each of many streams of a real database. */
class SeededStoreFaultsTest {
  private static final int FAULTS = Integer.getInteger("holdfast.store-faults", 63);
  @TempDir Path folder;

  private record Injected(
      Fault fault, Row row, Map<Row, Sealed> original, Map<Row, Sealed> damaged) {}

  @OnEachBackend
  void aloneEveryFaultIsDetectedAndIsRepairedExactlyOrLeftAsItIs(Backend backend) {
    try (StoreFixture rig = StoreFixture.alone(backend, folder)) {
      Map<String, Injected> injected = injectAndRepair(rig, 11);
      Set<String> halted = Set.copyOf(rig.quarantined());
      injected.forEach((id, one) -> {
        Map<Row, Sealed> now = rig.image(id);
        if (halted.contains(id)) {
          assertThat(one.fault.isSearchable() || one.row.table() == Row.Table.SNAPSHOT)
              .as("%s at %s", one.fault, one.row)
              .isFalse();
          assertThat(now).as("%s at %s", one.fault, one.row).isEqualTo(one.damaged);
          assertThat(rig.histories.readsBack(id)).isFalse();
        } else {
          Map<Row, Sealed> expected = new HashMap<>(one.original);
          if (!one.fault.isSearchable()) {
            expected
                .keySet()
                .removeIf(row ->
                    row.table() == Row.Table.SNAPSHOT
                        && one.row.table() == row.table()
                        && !now.containsKey(row));
          }
          assertThat(now).as("%s at %s", one.fault, one.row).isEqualTo(expected);
        }
      });
      System.out.println(
          backend + ": " + halted.size() + " of " + FAULTS + " stay quarantined with no mirror");
    }
  }

  @OnEachBackend
  void withAMirrorEveryFaultIsRepairedExactly(Backend backend) {
    try (StoreFixture rig = StoreFixture.mirrored(backend, folder)) {
      injectAndRepair(rig, 12)
          .forEach((id, one) -> {
            assertThat(rig.image(id)).as("%s at %s", one.fault, one.row).isEqualTo(one.original);
            assertThat(Histories.image(rig.mirror(), id)).isEqualTo(one.original);
          });
      rig.assertWhole();
    }
  }

  private static Map<String, Injected> injectAndRepair(StoreFixture rig, long seed) {
    Random random = new Random(seed);
    List<String> ids = Histories.ids(FAULTS);
    rig.histories.append(ids, 4, 100);
    List<Row> victims =
        ids.stream()
            .map(id ->
                switch (random.nextInt(5)) {
                  case 0 -> Row.head(id);
                  case 1 -> Row.snapshot(id, 2);
                  default -> Row.event(id, 1L + random.nextInt(4));
                })
            .toList();
    for (Row row : victims) {
      if (row.table() == Row.Table.SNAPSHOT) {
        rig.histories.snapshot(row.streamId(), 2, null);
        rig.histories.snapshot(row.streamId(), 4, 2L);
      }
    }
    if (rig.settings.mirror() != null) {
      rig.syncMirror();
    }
    rig.assertWhole();

    Map<String, Injected> injected = new TreeMap<>();
    for (Row victim : victims) {
      Fault fault = Fault.number(injected.size());
      String id = victim.streamId();
      // A stream has one head, so there is none to swap it with.
      Row row = fault == Fault.SWAP && victim.table() == Row.Table.HEAD ? Row.event(id, 4) : victim;
      Map<Row, Sealed> original = rig.image(id);
      switch (fault) {
        case MISSING_ROW -> rig.faults.delete(row);
        case SWAP ->
            rig.faults.swap(
                row,
                new Row(
                    row.table(),
                    id,
                    (row.sequence() + (row.table() == Row.Table.EVENT ? random.nextInt(3) : 1)) % 4
                        + 1));
        default ->
            rig.faults.change(
                row,
                random.nextBoolean() ? "seal" : Fault.payloadColumn(row),
                bytes -> fault.applyTo(bytes, random));
      }
      injected.put(id, new Injected(fault, row, original, rig.image(id)));
    }
    assertThat(rig.damage().stream().map(Receipt::owner).distinct().sorted().toList())
        .isEqualTo(ids);
    rig.repair();
    return injected;
  }
}
