package dev.holdfast.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.StockPlugin;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.persistence.testing.TestNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.pekko.persistence.query.Offset;
import org.junit.jupiter.api.io.TempDir;

class AdoptionTest {
  @TempDir Path folder;

  @OnEachBackend
  void anAdoptedDatabaseRecoversTheSameStatesTakesNewEventsAndVerifies(Backend backend) {
    TestDatabase database = backend.create(folder);
    Map<String, String> states = new TreeMap<>();
    try (TestNode stock = new TestNode(StockPlugin.install(database))) {
      List<String> ids = List.of("plain", "Snapshot", "pruned", "emptied", "with metadata");
      ids.forEach(id -> Notebook.open(stock, id).countTo(6).join());
      stock.write(TestNode.event("with metadata", 7, "7;").withMetadata("about"));
      stock.write("long", 1, 1100);
      stock.save("Snapshot", 4, "four;");
      stock.save("pruned", 4, "four;");
      stock.delete("pruned", 4);
      stock.delete("emptied", 6);
      Stream.concat(ids.stream(), Stream.of("long"))
          .forEach(id -> states.put(id, Notebook.open(stock, id).add().join()));
    }
    assertThat(states).containsEntry("pruned", "four;5;6;").containsEntry("emptied", "");
    assertThatThrownBy(() -> Store.open(database.settings(), Access.CREATE))
        .hasMessageContaining("holdfast adopt");

    assertThat(adopt(database))
        .isEqualTo(new AdoptionReport(6, 1100 + 6 + 6 + 2 + 7, 2, List.of()));
    assertThat(adopt(database)).isEqualTo(new AdoptionReport(0, 0, 0, List.of()));

    try (TestNode node = TestNode.on(database, QueryTest.BRISK)) {
      node.assertVerifies();
      states.forEach((id, state) ->
          assertThat(Notebook.open(node, id).add("new;").join()).isEqualTo(state + "new;"));
      assertThat(node.replay("emptied").numbers()).containsExactly(7L);
      assertThat(node.replay("with metadata").events().get(6).metadata().get()).isEqualTo("about");
      assertThat(
              QueryTest.all(
                  node, QueryTest.queries(node).currentEventsByTag("note", Offset.noOffset())))
          .hasSize(6 + 6 + 2 + 6 + 6);
      node.assertVerifies();

      database.update(
          "UPDATE event_journal SET seal = NULL WHERE persistence_id = ? AND sequence_number = 2",
          "plain");
      assertThatThrownBy(() -> node.replay("plain"))
          .hasCauseInstanceOf(DamagedStreamException.class);
    }
  }

  @OnEachBackend
  void gapsAreReportedAndStayQuarantinedUntilTheOperatorAcceptsThem(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (TestNode stock = new TestNode(StockPlugin.install(database))) {
      Stream.of("front", "middle", "tail", "whole").forEach(id -> stock.write(id, 1, 5));
      stock.save("tail", 5, "five");
    }
    Map.of("front", 1, "middle", 3, "tail", 5)
        .forEach((id, lost) ->
            database.update(
                "DELETE FROM event_journal WHERE persistence_id = ? AND sequence_number = ?",
                id,
                lost));

    assertThat(adopt(database).gaps())
        .containsExactly(
            new AdoptionReport.Gap("front", 1, 1),
            new AdoptionReport.Gap("middle", 3, 3),
            new AdoptionReport.Gap("tail", 5, 5));
    try (TestNode node = TestNode.on(database)) {
      node.store().repair(null, checked -> {});
      for (String id : List.of("front", "middle", "tail")) {
        assertThatThrownBy(() -> node.replay(id)).hasCauseInstanceOf(DamagedStreamException.class);
      }
      assertThat(node.replay("whole").events()).hasSize(5);
    }

    assertThat(adopt(database, "front", "middle", "tail").streams()).isEqualTo(3);
    try (TestNode node = TestNode.on(database)) {
      assertThat(Notebook.open(node, "middle").add("!").join()).isEqualTo("e1e2e4e5!");
      assertThat(Notebook.open(node, "tail").add("!").join()).isEqualTo("five!");
      assertThat(Notebook.open(node, "tail").add().join()).isEqualTo("five!");
      node.assertVerifies();
    }
  }

  @OnEachBackend
  void anInterruptedAdoptionKeepsTheStoreClosedAndResumesWhereItWas(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (TestNode stock = new TestNode(StockPlugin.install(database))) {
      IntStream.range(0, 130)
          .mapToObj(i -> stock.write(List.of(TestNode.events("s" + i, 1, 2))))
          .toList()
          .forEach(CompletableFuture::join);
    }

    assertThatThrownBy(() ->
            Store.adopt(
                database.settings(),
                Set.of(),
                records -> {
                  throw new IllegalStateException("interrupted");
                }))
        .hasMessage("interrupted");
    assertThatThrownBy(() -> Store.open(database.settings(), Access.WRITE))
        .hasMessageContaining("not finished");

    assertThat(adopt(database).streams()).isEqualTo(30);
    try (TestNode node = TestNode.on(database)) {
      assertThat(node.assertVerifies().events()).isEqualTo(260);
    }
  }

  private static AdoptionReport adopt(TestDatabase database, String... acceptedGaps) {
    return Store.adopt(database.settings(), Set.of(acceptedGaps), records -> {});
  }
}
