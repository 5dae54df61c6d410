package dev.holdfast.persistence;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestNode;
import java.io.Serializable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.LongStream;
import org.apache.pekko.persistence.SelectedSnapshot;
import org.apache.pekko.persistence.SnapshotMetadata;
import org.apache.pekko.persistence.SnapshotSelectionCriteria;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;

class SnapshotContractTest {
  private static final long ALL = Long.MAX_VALUE;

  @TempDir static Path folder;
  @RegisterExtension static final SharedNodes NODES = new SharedNodes(() -> folder);

  private record Suffix(long parentSequence, String text) implements SnapshotDelta, Serializable {
    @Override
    public Object applyTo(Object parentState) {
      return parentState + text;
    }
  }

  /** Serializes, as under yesterday's code, but does not come back. */
  private static final class Outdated implements Serializable {
    private static final long serialVersionUID = 1;

    private Object readResolve() {
      throw new IllegalStateException("This class has changed");
    }
  }

  @OnEachBackend
  void theNewestSnapshotWithinTheCriteriaIsLoaded(Backend backend) {
    TestNode node = NODES.on(backend);
    assertThat(node.load("select")).isEmpty();
    SnapshotMetadata first = node.save("select", 10, "s10");
    await()
        .pollInterval(Duration.ofMillis(1))
        .until(() -> System.currentTimeMillis() > first.timestamp());
    node.save("select", 20, "s20");
    node.save("select", 30, "s30");

    BiFunction<SnapshotSelectionCriteria, Long, Optional<Object>> load =
        (criteria, upTo) -> node.load("select", criteria, upTo).map(SelectedSnapshot::snapshot);
    assertThat(node.load("select")).contains("s30");
    assertThat(load.apply(upTo(29), ALL)).contains("s20");
    assertThat(load.apply(upTo(ALL), 20L)).contains("s20");
    assertThat(load.apply(upTo(9), ALL)).isEmpty();
    assertThat(load.apply(new SnapshotSelectionCriteria(29, ALL, 21, 0), ALL)).isEmpty();
    assertThat(load.apply(SnapshotSelectionCriteria.create(ALL, first.timestamp() - 1), ALL))
        .isEmpty();
    assertThat(node.load("select", SnapshotSelectionCriteria.create(ALL, first.timestamp()), ALL))
        .contains(SelectedSnapshot.create(first, "s10"));
  }

  @OnEachBackend
  void aSnapshotIsOverwrittenAndKeepsItsMetadataAndSize(Backend backend) {
    TestNode node = NODES.on(backend);
    String large = "x".repeat(1 << 20);
    node.save("overwrite", 1, "old");
    node.save(new SnapshotMetadata("overwrite", 1, 0L, Option.apply("about")), large);

    SelectedSnapshot loaded = node.load("overwrite", upTo(ALL), ALL).orElseThrow();
    assertThat(loaded.snapshot()).isEqualTo(large);
    assertThat(loaded.metadata().metadata().get()).isEqualTo("about");
  }

  @OnEachBackend
  void snapshotsAreDeletedSinglyOrByCriteria(Backend backend) {
    TestNode node = NODES.on(backend);
    List<SnapshotMetadata> saved =
        LongStream.rangeClosed(1, 5).mapToObj(n -> node.save("prune", n, "s" + n)).toList();

    node.deleteSnapshot(new SnapshotMetadata("prune", 5, 0L));
    node.deleteSnapshots(
        "prune", SnapshotSelectionCriteria.create(3, saved.get(0).timestamp() - 1));
    assertThat(kept(node, "prune")).containsExactly(1L, 2L, 3L, 4L);
    node.deleteSnapshots("prune", upTo(2));
    assertThat(kept(node, "prune")).containsExactly(3L, 4L);
    node.deleteSnapshots("prune", upTo(ALL));
    assertThat(node.load("prune")).isEmpty();
  }

  @OnEachBackend
  void aFailedSaveSparesTheSnapshotAlreadyAtThatNumber(Backend backend) {
    TestNode node = NODES.on(backend);
    node.save("failed", 1, "good");

    assertThatThrownBy(() -> node.save("failed", 1, new Object()))
        .hasCauseInstanceOf(java.io.NotSerializableException.class);
    // A delete that followed the failure would be ahead of these in the store's queue.
    for (int i = 0; i < 8; i++) {
      node.save("failed-not", i, "other");
    }

    assertThat(node.load("failed")).contains("good");
  }

  @OnEachBackend
  void deltasAreFoldedOntoTheirBaseWhichRetentionKeeps(Backend backend) {
    TestNode node = withBaseAndTwoDeltas(backend, "deltas");
    node.deleteSnapshots("deltas", upTo(3));

    assertThat(kept(node, "deltas")).containsExactly(2L, 3L, 4L);
    assertThat(node.load("deltas")).contains("bcd");
    assertThatThrownBy(() -> node.save("deltas", 5, new Suffix(1, "e")))
        .hasMessageContaining("Save a base");
  }

  @OnEachBackend
  void loadingWalksBackPastEachDamagedDeltaAndBase(Backend backend) {
    TestNode node = withBaseAndTwoDeltas(backend, "fallback");
    assertThat(node.load("fallback")).contains("bcd");

    damage(backend, "fallback", 3);
    assertThat(node.load("fallback")).contains("b");
    damage(backend, "fallback", 2);
    assertThat(node.load("fallback")).contains("a");
    damage(backend, "fallback", 1);
    assertThat(node.load("fallback")).isEmpty();
    assertThat(node.replay("fallback").events()).hasSize(5);
    assertThat(node.store().verify("fallback")).hasSizeGreaterThanOrEqualTo(3);
  }

  @OnEachBackend
  void retentionKeepsTheLastIntactSnapshotAndTheEventsThatADamagedOneStandsFor(Backend backend) {
    TestNode node = NODES.on(backend);
    node.write("last", 1, 5);
    node.save("last", 2, "intact");
    node.save("last", 4, "damaged");
    damage(backend, "last", 4);

    node.deleteSnapshots("last", upTo(3));
    assertThatThrownBy(() -> node.delete("last", 4)).hasMessageContaining("Nothing was deleted");

    assertThat(node.load("last")).contains("intact");
    assertThat(node.replay("last").events()).hasSize(5);
  }

  @OnEachBackend
  void recoveryNeverFallsBackBehindDeletedEvents(Backend backend) {
    TestNode node = NODES.on(backend);
    node.write("behind", 1, 5);
    node.save("behind", 2, "older");
    node.save("behind", 4, "needed");
    node.delete("behind", 4);
    assertThat(node.load("behind")).contains("needed");

    damage(backend, "behind", 4);

    assertThatThrownBy(() -> node.load("behind")).hasCauseInstanceOf(DamagedStreamException.class);
  }

  @OnEachBackend
  void anIntactSnapshotThatNoLongerDeserializesIsPassedOverAndReportedOnce(Backend backend) {
    TestNode node = NODES.on(backend);
    node.write("outdated", 1, 3);
    node.save("outdated", 1, "from-snapshot;");
    node.save("outdated", 2, new Outdated());

    assertThat(Notebook.open(node, "outdated").add().join()).isEqualTo("from-snapshot;e2e3");
    assertThat(node.load("outdated")).contains("from-snapshot;");
    assertThat(node.store().receipts("outdated", ALL, 10))
        .extracting(stored -> stored.receipt().kind())
        .containsExactly(DamageKind.UNREADABLE);
  }

  private static TestNode withBaseAndTwoDeltas(Backend backend, String id) {
    TestNode node = NODES.on(backend);
    node.write(id, 1, 5);
    node.save(id, 1, "a");
    node.save(id, 2, "b");
    node.save(id, 3, new Suffix(2, "c"));
    node.save(id, 4, new Suffix(3, "d"));
    return node;
  }

  private static void damage(Backend backend, String id, long sequence) {
    assertThat(
            NODES
                .database(backend)
                .update(
                    "UPDATE snapshot SET snapshot_payload = ? WHERE persistence_id = ? AND sequence_number = ?",
                    "something else".getBytes(UTF_8),
                    id,
                    sequence))
        .isOne();
  }

  private static List<Long> kept(TestNode node, String id) {
    return node.store().snapshots(id).stream().map(SnapshotInfo::sequence).toList();
  }

  private static SnapshotSelectionCriteria upTo(long sequence) {
    return SnapshotSelectionCriteria.create(sequence, ALL);
  }
}
