package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.attribution.Attribution;
import dev.holdfast.guard.attribution.SearchBudget;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.StreamStatus;
import dev.holdfast.persistence.internal.chain.ChainWalk;
import dev.holdfast.persistence.internal.ledger.EventRow;
import dev.holdfast.persistence.internal.ledger.Head;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.testing.Backend;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;

/**
 * Seeded faults against the reader's chain walk and the CRC search, with no database in between.
 */
class SeededRecordFaultsTest {
  private static final Sealer SEALER = Sealer.plain();

  @Test
  @Tag("long")
  void aHundredThousandFaultsAreAllDetectedAndNoneIsWronglyRepaired() {
    Random random = new Random(7);
    int restored = 0;
    for (int number = 0; number < 100_000; number++) {
      Fault fault = Fault.number(number);
      List<EventRow> written = chain(3, 16 + random.nextInt(48), random);
      Head head = Head.unborn("a").endingAt(written.get(2).link(), 1, StreamStatus.NONE, SEALER);
      List<EventRow> stored = new ArrayList<>(written);
      int victim = random.nextInt(3);
      int other = (victim + 1 + random.nextInt(2)) % 3;
      EventRow original = written.get(victim);
      switch (fault) {
        case MISSING_ROW -> stored.remove(victim);
        case SWAP -> {
          stored.set(victim, written.get(other).withKey("a", victim + 1L));
          stored.set(other, original.withKey("a", other + 1L));
        }
        default ->
            stored.set(
                victim,
                random.nextBoolean()
                    ? original.withPayloads(
                        new Payload(4L, "", fault.applyTo(original.payload(), random)),
                        Payload.NONE)
                    : event(
                        original.sequence(),
                        original.payload(),
                        fault.applyTo(original.seal(), random)));
      }

      List<EventRow> handedOver = new ArrayList<>();
      if (readsWhole(head, stored, handedOver)
          || !written.subList(0, handedOver.size()).equals(handedOver)) {
        throw new AssertionError("Fault " + number + ", " + fault + ", was not detected");
      }
      if (fault != Fault.MISSING_ROW) {
        Optional<Sealed> found =
            Attribution.restore(stored.get(victim).sealed(), SEALER, SearchBudget.DEFAULT);
        // A swapped row's own original is the other event, which a repair puts back in its place.
        Sealed truth = written.get(fault == Fault.SWAP ? other : victim).sealed();
        assertThat(found.map(truth::equals).orElse(!fault.isSearchable()))
            .as("fault %d, %s", number, fault)
            .isTrue();
        restored += found.isPresent() ? 1 : 0;
      }
    }
    System.out.println("Restored by the search alone: " + restored);
  }

  @Test
  void anUndamagedChainReadsWhole() {
    List<EventRow> written = chain(3, 16, new Random(7));
    List<EventRow> handedOver = new ArrayList<>();
    assertThat(
            readsWhole(
                Head.unborn("a").endingAt(written.get(2).link(), 1, StreamStatus.NONE, SEALER),
                written,
                handedOver))
        .isTrue();
    assertThat(handedOver).isEqualTo(written);
  }

  @ParameterizedTest
  @org.junit.jupiter.params.provider.CsvSource({
    "ONE_BIT, 1048576",
    "SHORT_BURST, 1048576",
    "TWO_BITS, 34000",
    "LONG_BURST, 34000"
  })
  @Tag("long")
  void theDefaultBudgetRepairsLargeRecordsWithNoMirror(
      Fault fault, int bytes, @TempDir Path folder) {
    try (StoreFixture rig = StoreFixture.alone(Backend.H2, folder)) {
      rig.histories.append(List.of("a"), 2, bytes);
      rig.faults.change(
          Row.event("a", 1), "event_payload", payload -> fault.applyTo(payload, new Random(bytes)));
      assertThat(rig.histories.readsBack("a")).isFalse();
      assertThat(rig.store.repair("a", null))
          .extracting(Receipt::source)
          .containsExactly("CRC search");
      assertThat(rig.histories.readsBack("a")).isTrue();
    }
  }

  private static boolean readsWhole(Head head, List<EventRow> rows, List<EventRow> handedOver) {
    ChainWalk walk =
        new ChainWalk(head, 1, Long.MAX_VALUE, Long.MAX_VALUE, SEALER, handedOver::add);
    try {
      rows.forEach(walk::accept);
      return walk.isFinished();
    } catch (ChainWalk.Mismatch e) {
      return false;
    }
  }

  private static List<EventRow> chain(int events, int bytes, Random random) {
    List<EventRow> rows = new ArrayList<>();
    Link last = Link.ORIGIN;
    for (int i = 0; i < events; i++) {
      rows.add(event(i + 1L, Fault.noise(bytes, random), null).sealedAfter(last, SEALER));
      last = rows.get(i).link();
    }
    return rows;
  }

  private static EventRow event(long sequence, byte[] payload, byte[] seal) {
    return new EventRow(
        0,
        "a",
        sequence,
        false,
        "w",
        1,
        "",
        new Payload(4L, "", payload),
        Payload.NONE,
        null,
        seal);
  }
}
