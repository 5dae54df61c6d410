package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.PostgresServer;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A store that goes back in time, or loses records that no copy has. */
class RollbackTest {
  @TempDir Path folder;
  private final List<String> paid = new CopyOnWriteArrayList<>();

  private Sessions<String, String> payments(TestNode node) {
    return node.embedded
        .holdfast()
        .register(
            "pay",
            String.class,
            String.class,
            (turn, request) -> {
              if (request.equals("later")) {
                turn.awaitSignal("go", String.class);
              }
              return turn.effect(
                  "pay",
                  request,
                  String.class,
                  (input, key) -> {
                    paid.add(input);
                    return "paid " + input;
                  });
            });
  }

  private static String mirrored(String url) {
    return "holdfast.mirror.url = \"" + url + "\", holdfast.sessions.ask-timeout = 20s";
  }

  private static void awaitMirror(TestNode node) {
    eventually(() -> node.store().health().mirror().streams() == 0);
  }

  /** As a client does, which asks again while its session is being repaired. */
  private static String reply(Session<String, String> session, String request) {
    return await()
        .atMost(Duration.ofSeconds(40))
        .ignoreExceptions()
        .pollDelay(Duration.ZERO)
        .until(() -> get(session.ask(request, request)), reply -> true);
  }

  @Test
  @Tag("long")
  void nothingIsPaidAgainAfterTheDatabaseReturnsFromAnOlderBackup() {
    try (PostgresServer server = PostgresServer.launchOrSkip("fsync=off");
        PostgresServer mirror = PostgresServer.launchOrSkip("fsync=off")) {
      TestDatabase database = TestDatabase.at(server.url());
      Store.open(database.settings(), Access.CREATE).close();
      server.stop();
      Runnable goBack = server.copyFiles();
      server.start();
      List<String> names = IntStream.range(0, 50).mapToObj(number -> "order" + number).toList();
      try (TestNode node = new TestNode(database, mirrored(mirror.url()))) {
        Sessions<String, String> sessions = payments(node);
        names.forEach(name -> reply(sessions.get(name), name));
        awaitMirror(node);
      }
      try (TestNode node = new TestNode(database, mirrored(mirror.url()))) {
        Sessions<String, String> sessions = payments(node);
        reply(sessions.get("live"), "live");
        awaitMirror(node);
        mirror.stop();
        eventually(() -> !node.store().health().mirror().reachable());
        // The mirror alone being away stops nothing.
        assertThat(reply(sessions.get(names.get(0)), names.get(0))).isEqualTo("paid order0");
        server.crash();
        names.forEach(name -> sessions.get(name).ask(name, name));
        goBack.run();
        server.start();
        await()
            .ignoreExceptions()
            .atMost(Duration.ofSeconds(30))
            .until(() -> node.store().health() != null);
        await().during(Duration.ofSeconds(2)).until(() -> paid.size() == 51);

        mirror.start();
        names.forEach(
            name -> assertThat(reply(sessions.get(name), name)).isEqualTo("paid " + name));
        assertThat(reply(sessions.get("live"), "live")).isEqualTo("paid live");
        assertThat(paid).hasSize(51);
      }
    }
  }

  @Test
  void anOperatorCanWaiveTheComparison() {
    TestDatabase database = Backend.H2.create(folder);
    Store.open(database.settings(), Access.CREATE).close();
    try (TestNode node = new TestNode(database, mirrored("jdbc:postgresql://127.0.0.1:1/none"))) {
      CompletionStage<String> reply = payments(node).get("s").ask("r", "order");
      await().during(Duration.ofSeconds(1)).until(paid::isEmpty);
      node.store().waiveMirror("ops");
      assertThat(get(reply)).isEqualTo("paid order");
      assertThat(node.store().receipts(null, Long.MAX_VALUE, 1).get(0).receipt().outcome())
          .isEqualTo(Outcome.GIVEN_UP);
    }
    // The waiver ends with the run of the database for which it was given.
    try (TestNode node = new TestNode(database, mirrored("jdbc:postgresql://127.0.0.1:1/none"))) {
      payments(node).get("t").ask("r", "another");
      await().during(Duration.ofSeconds(1)).until(() -> paid.size() == 1);
    }
  }

  @OnEachBackend
  @Tag("long")
  void aBackupGivesBackWhatItHasAndEffectsInTheRestAreInDoubt(Backend backend) {
    TestDatabase database = backend.create(folder);
    StoreLocation backup = StoreLocation.of(folder.resolve("backup"));
    String stream;
    long inBackup;
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = payments(node).get("s");
      stream = session.id().streamId();
      List.of("a", "b", "c").forEach(request -> reply(session, request));
      get(session.submit("later", "later"));
      node.awaitStatus(session.id(), SessionStatus.WAITING);
      node.store().backup(folder.resolve("backup"), copied -> {});
      inBackup = node.store().stream(stream).orElseThrow().lastSequence();
      get(session.signal("s", "go", ""));
      List.of("later", "d").forEach(request -> reply(session, request));
    }
    database.update("DELETE FROM event_journal WHERE sequence_number > 2");
    database.update("DELETE FROM snapshot");
    try (Store store = Store.open(database.settings(), Access.WRITE)) {
      Receipt receipt = store.acceptHead(stream, "ops", backup);
      assertThat(receipt.outcome()).isEqualTo(Outcome.GIVEN_UP);
      assertThat(receipt.source()).endsWith("ends at event " + inBackup);
    }
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = payments(node).get("s");
      assertThat(reply(session, "c")).isEqualTo("paid c");
      get(session.signal("s", "go", ""));
      for (String request : List.of("later", "d")) {
        assertThatThrownBy(() -> get(session.ask(request, request)))
            .isInstanceOf(SessionException.Parked.class);
        get(
            node.operations.resolve(
                session.id(),
                node.pending(session.id()).get(0).id(),
                new Resolution.Happened("found"),
                "ops"));
        assertThat(reply(session, request)).isEqualTo("found");
      }
      assertThat(paid).containsExactly("a", "b", "c", "later", "d");
    }
  }

  @OnEachBackend
  void aBackupFromBeforeAnAcceptedHeadLeavesTheSessionAlone(Backend backend) {
    TestDatabase database = backend.create(folder);
    String stream;
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = payments(node).get("s");
      stream = session.id().streamId();
      List.of("a", "b").forEach(request -> reply(session, request));
      node.store().backup(folder.resolve("backup"), copied -> {});
    }
    database.update("DELETE FROM event_journal WHERE sequence_number > 2");
    try (Store store = Store.open(database.settings(), Access.WRITE)) {
      store.acceptHead(stream, "ops");
      StoreLocation backup = StoreLocation.of(folder.resolve("backup"));
      assertThat(store.repair(backup, checked -> {})).isEmpty();
      assertThat(store.repair(stream, backup)).isEmpty();
      assertThat(store.quarantined("", 1)).isEmpty();
    }
  }

  @OnEachBackend
  void aStoreIsRebuiltFromABackupAndWhatItsUnfinishedTurnsDidSinceIsInDoubt(Backend backend)
      throws IOException {
    TestDatabase database = backend.create(folder);
    StoreLocation backup = StoreLocation.of(folder.resolve("backup"));
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = payments(node).get("s");
      reply(session, "a");
      get(session.submit("later", "later"));
      node.awaitStatus(session.id(), SessionStatus.WAITING);
      node.store().backup(folder.resolve("backup"), copied -> {});
      get(session.signal("s", "go", ""));
      reply(session, "later");
    }
    assertThatThrownBy(() -> Store.rebuild(database.settings(), backup, copied -> {}))
        .hasMessageContaining("is sound");
    if (backend == Backend.H2) {
      Files.write(
          Path.of(database.url().replace("jdbc:h2:file:", "") + ".mv.db"), new byte[20_000]);
    } else {
      database.update("DROP TABLE holdfast_head");
    }

    assertThat(Store.rebuild(database.settings(), backup, copied -> {}).movedTo())
        .contains("damaged");
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = payments(node).get("s");
      assertThat(reply(session, "a")).isEqualTo("paid a");
      get(session.signal("s", "go", ""));
      assertThatThrownBy(() -> get(session.ask("later", "later")))
          .isInstanceOf(SessionException.Parked.class);
      assertThat(paid).containsExactly("a", "later");
    }
  }
}
