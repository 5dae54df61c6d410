package dev.holdfast.persistence;

import static dev.holdfast.persistence.testing.TestNode.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.pekko.persistence.PersistentRepr;
import org.apache.pekko.persistence.jdbc.query.javadsl.JdbcReadJournal;
import org.apache.pekko.persistence.journal.Tagged;
import org.apache.pekko.persistence.query.EventEnvelope;
import org.apache.pekko.persistence.query.Offset;
import org.apache.pekko.persistence.query.PersistenceQuery;
import org.apache.pekko.stream.KillSwitches;
import org.apache.pekko.stream.SharedKillSwitch;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.Source;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
class QueryTest {
  static final String BRISK =
      "holdfast.read-journal { refresh-interval = 20ms, journal-sequence-retrieval.query-delay = 20ms }";
  private static final long ALL = Long.MAX_VALUE;

  @TempDir static Path folder;

  @RegisterExtension
  static final SharedNodes NODES =
      new SharedNodes(() -> folder, BRISK, "holdfast.read-journal.max-buffer-size = 7");

  private final SharedKillSwitch end = KillSwitches.shared("test");

  @AfterEach
  void endLiveQueries() {
    end.shutdown();
  }

  @OnEachBackend
  void idsAreListedNowAndAsTheyAppear(Backend backend) {
    TestNode node = NODES.on(backend);
    List<String> ids = IntStream.range(0, 510).mapToObj(i -> "id-" + i).toList();
    ids.stream()
        .map(id -> node.write(List.of(TestNode.events(id, 1, 1))))
        .toList()
        .forEach(CompletableFuture::join);
    node.delete("id-0", 1);
    assertThat(all(node, queries(node).currentPersistenceIds()))
        .containsAll(ids)
        .doesNotHaveDuplicates();

    List<String> live = watch(node, queries(node).persistenceIds());
    await().until(() -> live.containsAll(ids));
    node.write("id-late", 1, 1);
    await().untilAsserted(() -> assertThat(live).contains("id-late").doesNotHaveDuplicates());
  }

  @OnEachBackend
  void eventsOfOneIdAreReadNowAndAsTheyAppear(Backend backend) {
    TestNode node = NODES.on(backend);
    node.write("one", 1, 23);
    node.delete("one", 2);
    BiFunction<Long, Long, List<Long>> current =
        (from, to) ->
            all(
                node,
                queries(node)
                    .currentEventsByPersistenceId("one", from, to)
                    .map(EventEnvelope::sequenceNr));
    assertThat(current.apply(0L, ALL)).isEqualTo(numbers(3, 23));
    assertThat(current.apply(5L, 11L)).isEqualTo(numbers(5, 11));
    assertThat(current.apply(24L, ALL)).isEmpty();

    List<Long> live =
        watch(
            node,
            queries(node).eventsByPersistenceId("one", 20, ALL).map(EventEnvelope::sequenceNr));
    await().until(() -> live.size() == 4);
    node.write("one", 24, 40);
    await().untilAsserted(() -> assertThat(live).isEqualTo(numbers(20, 40)));
    assertThat(all(node, queries(node).eventsByPersistenceId("one", 38, 39))).hasSize(2);
  }

  @OnEachBackend
  void eventsOfOneTagAreReadNowFromAnOffsetAndAsTheyAppear(Backend backend) {
    TestNode node = NODES.on(backend);
    node.write(
        LongStream.rangeClosed(1, 40)
            .mapToObj(n -> tagged("tags", n, n % 2 == 0 ? "even" : "even-not"))
            .toArray(PersistentRepr[]::new));

    List<EventEnvelope> even =
        all(node, queries(node).currentEventsByTag("even", Offset.noOffset()));
    assertThat(even)
        .extracting(EventEnvelope::sequenceNr)
        .isEqualTo(numbers(1, 20).stream().map(n -> 2 * n).toList());
    assertThat(all(node, queries(node).currentEventsByTag("even", even.get(17).offset())))
        .isEqualTo(even.subList(18, 20));

    List<Object> live =
        watch(
            node,
            queries(node).eventsByTag("even", even.get(18).offset()).map(EventEnvelope::event));
    await().until(() -> live.size() == 1);
    node.write(tagged("tags-too", 1, "even"));
    await().untilAsserted(() -> assertThat(live).containsExactly("e40", "e1"));
  }

  @OnEachBackend
  void aQueryFailsAtADamagedEventAndNeverPassesIt(Backend backend) {
    TestNode node = NODES.on(backend);
    node.write(tagged("hit", 1, "hit"), tagged("hit", 2, "hit"), tagged("hit", 3, "hit"));
    List<Source<EventEnvelope, ?>> queries =
        List.of(
            queries(node).currentEventsByTag("hit", Offset.noOffset()),
            queries(node).currentEventsByPersistenceId("hit", 0, ALL));
    assertThat(queries).allSatisfy(query -> assertThat(all(node, query)).hasSize(3));

    NODES
        .database(backend)
        .update(
            "UPDATE event_journal SET event_payload = ? WHERE persistence_id = ? AND sequence_number = 2",
            "e3".getBytes(UTF_8),
            "hit");

    for (Source<EventEnvelope, ?> query : queries) {
      List<Long> seen = new CopyOnWriteArrayList<>();
      assertThatThrownBy(
              query
                      .runForeach(envelope -> seen.add(envelope.sequenceNr()), node.system())
                      .toCompletableFuture()
                  ::join)
          .hasRootCauseInstanceOf(DamagedStreamException.class);
      assertThat(seen).isSubsetOf(1L);
    }
  }

  static JdbcReadJournal queries(TestNode node) {
    return PersistenceQuery.get(node.system())
        .getReadJournalFor(JdbcReadJournal.class, HoldfastPlugin.READ_JOURNAL);
  }

  static <T> List<T> all(TestNode node, Source<T, ?> query) {
    return query.runWith(Sink.seq(), node.system()).toCompletableFuture().join();
  }

  private <T> List<T> watch(TestNode node, Source<T, ?> query) {
    List<T> seen = new CopyOnWriteArrayList<>();
    query.via(end.<T>flow()).runForeach(seen::add, node.system());
    return seen;
  }

  private static PersistentRepr tagged(String id, long sequence, String tag) {
    return event(id, sequence, new Tagged("e" + sequence, Set.of(tag, "any")));
  }

  private static List<Long> numbers(long first, long last) {
    return LongStream.rangeClosed(first, last).boxed().toList();
  }
}
