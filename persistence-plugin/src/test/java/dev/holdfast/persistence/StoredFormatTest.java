package dev.holdfast.persistence;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.internal.engine.Engines;
import dev.holdfast.persistence.internal.ledger.Payload;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.persistence.testing.TestNode;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Set;
import java.util.function.Function;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.journal.Tagged;
import org.junit.jupiter.api.io.TempDir;

/**
 * If this fails, existing stores no longer verify. Add a format version; do not change the bytes.
 */
class StoredFormatTest {
  private static final String EVENT =
      "0100000000000000000000000000000000000000000000000000000000000000000000000000000000"
          + "e8d08a1add54ae276ac0b0578eca2401e2f907ccefe5a01f3933fe43ae48b00e051efa4bca6d3c94";
  private static final String SNAPSHOT =
      "010000000000000001e8d08a1add54ae276ac0b0578eca2401e2f907ccefe5a01f3933fe43ae48b00e"
          + "9b5c2f7249bea7067b93b4ba8ce760b980d91b82ea6f59eeabdf6522f919c1188a7562601c4299fc";
  private static final String HEAD =
      "010000000000000001e8d08a1add54ae276ac0b0578eca2401e2f907ccefe5a01f3933fe43ae48b00e"
          + "97e3c7835ec669d3c7b7ef90141e02d3b9b6ef5cdf9457bf49b065a19efa13c3ddf44c131306e767";

  @TempDir Path folder;

  @OnEachBackend
  void theSealsOfAnEventASnapshotAndAHeadArePinned(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (TestNode node = TestNode.on(database)) {
      node.write(
          PersistentRepr.apply(new Tagged("é", Set.of("b", "a")), 1, "id", "v1", false, null, "w")
              .withTimestamp(1000)
              .withMetadata("m"));
      Engines.of(node.system()).get().saveSnapshot("id", 1, 2000, "state", Payload.NONE);

      Function<String, String> bytes =
          query -> HexFormat.of().formatHex(database.query(byte[].class, "SELECT " + query).get(0));
      assertThat(bytes.apply("event_payload FROM event_journal")).isEqualTo("c3a9");
      assertThat(database.query(String.class, "SELECT sealed_tags FROM event_journal"))
          .containsExactly("a\u001fb");
      assertThat(bytes.apply("seal FROM event_journal")).isEqualTo(EVENT);
      assertThat(bytes.apply("seal FROM snapshot")).isEqualTo(SNAPSHOT);
      assertThat(bytes.apply("seal FROM holdfast_head")).isEqualTo(HEAD);
    }
  }
}
