package dev.holdfast.persistence;

import static dev.holdfast.persistence.testing.TestNode.event;
import static dev.holdfast.persistence.testing.TestNode.events;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.journal.EventAdapter;
import org.apache.pekko.persistence.journal.EventSeq;
import org.apache.pekko.persistence.journal.Tagged;
import org.apache.pekko.persistence.typed.javadsl.RetentionCriteria;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class JournalContractTest {
  private static final long ALL = Long.MAX_VALUE;
  private static final Object UNSERIALIZABLE = new Object();

  @TempDir static Path folder;

  @RegisterExtension
  static final SharedNodes NODES =
      new SharedNodes(
          () -> folder,
          "holdfast.store.max-record-size = 1MiB",
          "holdfast.journal.event-adapters.pair = \"" + PairAdapter.class.getName() + "\"",
          "holdfast.journal.event-adapter-bindings { \"java.lang.Integer\" = pair, \"java.lang.Long\" = pair }");

  /** Stores an Integer as a Long, and reads it back as two events. */
  public static final class PairAdapter implements EventAdapter {
    @Override
    public String manifest(Object event) {
      return "v2";
    }

    @Override
    public Object toJournal(Object event) {
      return ((Integer) event).longValue();
    }

    @Override
    public EventSeq fromJournal(Object event, String manifest) {
      return EventSeq.create(manifest, event);
    }
  }

  @OnEachBackend
  void replayKeepsToItsBoundsAndItsLimit(Backend backend) {
    TestNode node = NODES.on(backend);
    node.write("bounds", 1, 5);

    assertThat(node.replay("bounds").payloads()).containsExactly("e1", "e2", "e3", "e4", "e5");
    for (long from = 0; from <= 6; from++) {
      for (long to = 0; to <= 6; to++) {
        for (long max : new long[] {0, 1, 2, ALL}) {
          TestNode.Replayed replayed = node.replay("bounds", from, to, max);
          assertThat(replayed.numbers())
              .as("%d to %d, at most %d", from, to, max)
              .isEqualTo(
                  LongStream.rangeClosed(Math.max(1, from), Math.min(5, to))
                      .limit(max)
                      .boxed()
                      .toList());
          assertThat(replayed.highest()).isEqualTo(5);
        }
      }
    }
    assertThat(node.replay("never-written")).isEqualTo(new TestNode.Replayed(List.of(), 0));
  }

  @OnEachBackend
  void aReplayOfManyPagesHasEachEventOnce(Backend backend) {
    TestNode node = NODES.on(backend);
    node.write("pages", 1, 3000);

    for (long[] range : new long[][] {{1, 3000}, {1, 1000}, {1, 999}, {1000, 2001}, {2001, 3000}}) {
      List<Long> expected = LongStream.rangeClosed(range[0], range[1]).boxed().toList();
      assertThat(node.replay("pages", range[0], range[1], ALL).numbers()).isEqualTo(expected);
      assertThat(node.replay("pages", range[0], ALL, expected.size()).numbers())
          .isEqualTo(expected);
    }
  }

  @OnEachBackend
  void largeAndEmptyPayloadsComeBackWhole(Backend backend) {
    TestNode node = NODES.on(backend);
    String large = "é".repeat(300_000);
    node.write(event("sizes ☃", 1, ""), event("sizes ☃", 2, large), event("sizes ☃", 3, "small"));

    assertThat(node.replay("sizes ☃").payloads()).containsExactly("", large, "small");
  }

  @OnEachBackend
  void aRejectedWriteStoresNoneOfItsEventsAndSparesItsNeighbours(Backend backend) {
    TestNode node = NODES.on(backend);

    Map<Long, Throwable> rejected =
        node.write(
                List.of(
                    events("reject", 1, 2),
                    List.of(event("reject", 3, "e3"), event("reject", 4, UNSERIALIZABLE)),
                    events("reject", 5, 5)))
            .join();
    assertThat(rejected).containsOnlyKeys(3L, 4L);
    assertThat(node.write(List.of(List.of(event("reject", 6, "x".repeat(2 << 20))))).join().get(6L))
        .hasMessageContaining("holdfast.store.max-record-size");
    node.write("reject", 7, 7);

    assertThat(node.replay("reject").numbers()).containsExactly(1L, 2L, 5L, 7L);
    assertThat(node.replay("reject", 3, 6, ALL).numbers()).containsExactly(5L);
    assertThat(node.store().verify("reject")).isEmpty();
    node.delete("reject", 3);
    assertThat(node.replay("reject").numbers()).containsExactly(5L, 7L);
    assertThat(node.store().verify("reject")).isEmpty();
  }

  @OnEachBackend
  void textThatAColumnWouldChangeIsRejected(Backend backend) {
    TestNode node = NODES.on(backend);
    for (String tag : List.of("", "a\0b", "\ud800", "a\u001fb", "t".repeat(256))) {
      assertThat(
              node.write(List.of(List.of(event("text", 1, new Tagged("e", Set.of(tag))))))
                  .join()
                  .get(1L))
          .hasMessageContaining("A tag");
    }
    assertThatThrownBy(() -> node.replay("i".repeat(256))).hasMessageContaining("at most 255");
    assertThatThrownBy(() -> node.write("a\0b", 1, 1)).hasMessageContaining("NUL");
  }

  @OnEachBackend
  void anAtomicWriteThatTheDatabaseRefusesLeavesNothingAndFailsNoOtherStream(Backend backend) {
    TestNode node = NODES.on(backend);
    node.write("ATOMIC", 1, 1);
    NODES
        .database(backend)
        .update(
            "ALTER TABLE event_journal ADD CONSTRAINT no_third CHECK (persistence_id <> 'ATOMIC' OR sequence_number <> 3)");

    List<CompletableFuture<Map<Long, Throwable>>> writes =
        IntStream.range(0, 40)
            .mapToObj(i ->
                node.write(
                    List.of(i == 20 ? events("ATOMIC", 2, 4) : events("bystander-" + i, 1, 3))))
            .collect(Collectors.toList());

    assertThatThrownBy(writes.remove(20)::join).hasMessageContaining("refused");
    assertThat(writes).allSatisfy(write -> assertThat(write.join()).isEmpty());
    assertThat(node.replay("ATOMIC").numbers()).containsExactly(1L);
    assertThat(node.store().verify("ATOMIC")).isEmpty();
  }

  @OnEachBackend
  void deletesKeepTheHighestNumberAndTheChain(Backend backend) {
    TestNode node = NODES.on(backend);
    node.delete("delete", 3);
    node.write("delete", 1, 5);

    node.delete("delete", 3);
    node.delete("delete", 2);
    assertThat(node.replay("delete").numbers()).containsExactly(4L, 5L);
    assertThat(node.store().verify("delete")).isEmpty();

    node.delete("delete", ALL);
    assertThat(node.replay("delete")).isEqualTo(new TestNode.Replayed(List.of(), 5));
    node.write("delete", 6, 6);
    assertThat(node.replay("delete").numbers()).containsExactly(6L);
    assertThat(node.store().verify("delete")).isEmpty();
  }

  @OnEachBackend
  void theHighestNumberIsReadAfterWritesInFlight(Backend backend) {
    TestNode node = NODES.on(backend);
    for (long n = 1; n <= 20; n++) {
      CompletableFuture<?> write = node.write(List.of(events("in-flight", n, n)));
      assertThat(node.replay("in-flight").highest()).isEqualTo(n);
      write.join();
    }
  }

  @OnEachBackend
  void metadataWriterAndTimeAreKeptAndTagsAreIndexed(Backend backend) {
    TestNode node = NODES.on(backend);
    long before = System.currentTimeMillis();
    node.write(
        event("meta", 1, new Tagged("e1", Set.of("red", "blue"))).withMetadata("about"),
        event("meta", 2, "e2"));

    List<PersistentRepr> events = node.replay("meta").events();
    assertThat(events.get(0).payload()).isEqualTo("e1");
    assertThat(events.get(0).metadata().get()).isEqualTo("about");
    assertThat(events.get(0).writerUuid()).isEqualTo("writer");
    assertThat(events.get(0).timestamp()).isGreaterThanOrEqualTo(before);
    assertThat(events.get(1).metadata().isEmpty()).isTrue();
    assertThat(
            NODES
                .database(backend)
                .query(
                    String.class,
                    "SELECT tag FROM event_tag JOIN event_journal ON ordering = event_id WHERE persistence_id = ?",
                    "meta"))
        .containsExactlyInAnyOrder("red", "blue");
  }

  @OnEachBackend
  void eventAdaptersApplyBothWaysWithTheirManifest(Backend backend) {
    TestNode node = NODES.on(backend);
    node.write(event("adapted", 1, 7));

    assertThat(node.replay("adapted").payloads()).containsExactly("v2", 7L);
  }

  @OnEachBackend
  void interleavedWritersFailTheReplayButSuccessiveOnesDoNot(Backend backend) {
    TestNode node = NODES.on(backend);
    node.write(
        event("turns", 1, "e1"),
        PersistentRepr.apply("e2", 2, "turns", "", false, null, "successor"));
    assertThat(node.replay("turns").numbers()).containsExactly(1L, 2L);

    node.write("turns", 3, 3);
    assertThatThrownBy(() -> node.replay("turns"))
        .hasMessageContaining("two actors ran with this id");
  }

  @OnEachBackend
  void pekkosRetentionPrunesAndTheActorStillRecovers(Backend backend) {
    TestNode node = NODES.on(backend);
    Notebook.open(
            node, "retained", RetentionCriteria.snapshotEvery(5, 2).withDeleteEventsOnSnapshot())
        .countTo(23)
        .join();

    await()
        .untilAsserted(() ->
            assertThat(node.store().stream("retained").orElseThrow().deletedTo()).isPositive());
    assertThat(Notebook.open(node, "retained").add().join()).isEqualTo(Notebook.counted(23));
    assertThat(node.store().verify("retained")).isEmpty();
  }
}
