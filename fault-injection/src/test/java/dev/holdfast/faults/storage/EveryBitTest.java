package dev.holdfast.faults.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.attribution.Attribution;
import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.guard.attribution.SearchBudget;
import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Flips every bit of an event, a base, a delta and a head in turn. */
class EveryBitTest {
  private static final String ID = "order";

  private StoreFixture rig;

  static List<Row> samples() {
    return List.of(Row.event(ID, 2), Row.snapshot(ID, 1), Row.snapshot(ID, 3), Row.head(ID));
  }

  @BeforeEach
  void writeAStream() {
    // In memory, since thousands of commits would otherwise each wait for the disk.
    rig = new StoreFixture(StoreSettings.at(StoreLocation.of("jdbc:h2:mem:" + UUID.randomUUID())));
    rig.histories.append(List.of(ID), 3, 24);
    rig.histories.snapshot(ID, 1, null);
    rig.histories.snapshot(ID, 3, 1L);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @ParameterizedTest
  @MethodSource("samples")
  void everySealedBitIsDetectedAttributedAndRestored(Row row) {
    Sealed original = rig.image(ID).get(row);
    Sealer sealer = rig.store.ledger().sealer();
    assertThat(sealer.verifies(original)).isTrue();
    for (int bit = 0; bit < original.size() * 8; bit++) {
      byte[] bytes = original.bytes();
      bytes[bit / 8] ^= (byte) (1 << (bit % 8));
      Sealed damaged = Sealed.of(bytes);
      assertThat(sealer.verifies(damaged)).isFalse();
      Sealed restored = Attribution.restore(damaged, sealer, SearchBudget.DEFAULT).orElseThrow();
      assertThat(restored).isEqualTo(original);
      assertThat(Attribution.flips(restored, damaged, List.of("field")))
          .extracting(flip -> flip.position() * 8 + flip.bit())
          .containsExactly(bit);
    }
  }

  @ParameterizedTest
  @MethodSource("samples")
  @Tag("long")
  void everyBitThatAColumnCanLoseIsRepairedInTheStore(Row row) {
    Map<Row, Sealed> original = rig.image(ID);
    int flipped = 0;
    for (String column : columns(row)) {
      int bits = rig.faults.read(row, column).length * 8;
      for (int bit = 0; bit < bits; bit++) {
        try {
          rig.faults.flip(row, column, bit / 8, bit % 8);
        } catch (IllegalArgumentException e) {
          // Not valid text, out of the column's range, or another row's key.
          assertThat(e).hasMessageContaining("cannot hold");
          continue;
        }
        flipped++;
        String where = column + " bit " + bit;
        List<Receipt> receipts =
            column.equals("persistence_id") ? rig.repair() : rig.store.repair(ID, null);
        assertThat(receipts)
            .as(where)
            .extracting(Receipt::outcome)
            .containsExactly(Outcome.REPAIRED);
        assertThat(receipts.get(0).owner()).isEqualTo(ID);
        assertThat(receipts.get(0).flips())
            .as(where)
            .extracting(flip -> placeOf(flip, original.get(row)))
            .containsExactly(where);
        assertThat(rig.image(ID)).as(where).isEqualTo(original);
      }
    }
    System.out.println(
        row + ": " + flipped + " stored bits, " + original.get(row).size() * 8 + " sealed bits");
    assertThat(flipped).isGreaterThan(Sealed.SEAL_BYTES * 8);
    rig.assertWhole();
  }

  private static String placeOf(Flip flip, Sealed record) {
    if (!flip.field().startsWith("seal.")) {
      return flip.field() + " bit " + (flip.offset() * 8 + flip.bit());
    }
    int fields = flip.position() < Sealed.PREFIX_BYTES ? 0 : record.size() - Sealed.SEAL_BYTES;
    return "seal bit " + ((flip.position() - fields) * 8 + flip.bit());
  }

  private static List<String> columns(Row row) {
    String own =
        switch (row.table()) {
          case EVENT ->
              "deleted writer write_timestamp event_ser_id event_ser_manifest event_payload sealed_tags";
          case SNAPSHOT ->
              "created snapshot_ser_id snapshot_ser_manifest snapshot_payload"
                  + (row.sequence() == 3 ? " parent_sequence_number" : "");
          case HEAD -> "updated_at status wake_at deleted_to sealed_from needs_snapshot erased";
        };
    return List.of(("persistence_id sequence_number seal " + own).split(" "));
  }
}
