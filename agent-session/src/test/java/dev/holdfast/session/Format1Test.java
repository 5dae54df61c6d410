package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.archive.PendingCall;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The stores that {@link Format1Turns} left under the release that wrote format 1. */
class Format1Test {
  @TempDir Path folder;

  private static byte[] fixture(String name) throws IOException {
    try (InputStream in =
        new java.util.zip.GZIPInputStream(
            Format1Test.class.getResourceAsStream("/format1/" + name + ".gz"))) {
      return in.readAllBytes();
    }
  }

  private TestDatabase restore(Backend backend) throws IOException, SQLException {
    if (backend == Backend.H2) {
      Files.write(folder.resolve("holdfast.mv.db"), fixture("h2.mv.db"));
      return new TestDatabase(backend, StoreLocation.of(folder));
    }
    TestDatabase database = backend.create(folder);
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      statement.execute(new String(fixture("postgresql.sql"), UTF_8));
    }
    return database;
  }

  @OnEachBackend
  void itIsReadAsItIsAndItsTurnsFinishUnderTheirOldKeys(Backend backend)
      throws IOException, SQLException {
    TestDatabase database = restore(backend);
    List<String> sentBefore =
        new String(fixture(backend.name().toLowerCase(Locale.ROOT) + "-sent.txt"), UTF_8)
            .lines()
            .toList();
    try (Store store = Store.open(database.settings(), Access.READ)) {
      assertThat(store.verify(checked -> {}).damage()).isEmpty();
    }

    MovableClock clock = new MovableClock();
    clock.skip(Duration.ofDays(2));
    try (TestNode node = new TestNode(database, "", HoldfastSetup.defaults().withClock(clock))) {
      Format1Turns turns = new Format1Turns(node.embedded.holdfast(), false);
      get(turns.sessions.get("signal").signal("s", "go", "now "));
      get(node.operations.resume(turns.sessions.get("failed").id(), 1, "ops"));
      // Its failure may have been a lost answer, so it is not sent again unasked.
      node.awaitStatus(turns.sessions.get("failed").id(), SessionStatus.IN_DOUBT);
      Map<String, String> replies = new TreeMap<>();
      turns.sessions.forEach((name, session) -> {
        for (PendingCall call : node.pending(session.id())) {
          if (call.kind() == PendingCall.Kind.APPROVAL) {
            get(node.operations.answer(session.id(), call.id(), new Approval(true, "ops ", "")));
          } else if (call.doubt() != null) {
            get(
                node.operations.resolve(
                    session.id(), call.id(), new Resolution.SendAgain(), "ops"));
          }
        }
        replies.put(name, get(session.ask("r", "Go").exceptionally(Throwable::getMessage)).strip());
      });

      assertThat(replies.remove("compensating")).contains("does not fit java.lang.Integer");
      assertThat(replies)
          .isEqualTo(
              Map.of(
                  "signal",
                  "first now second",
                  "timer",
                  "second",
                  "approval",
                  "ops second",
                  "parked",
                  "first lose",
                  "running",
                  "first hang",
                  "failed",
                  "first fail",
                  "chat-parked",
                  "done",
                  "chat-approval",
                  "done",
                  "chat-fallback",
                  "done",
                  "chat-resolved",
                  "done done"));
      assertThat(turns.sent)
          .filteredOn(call -> call.contains(" second "))
          .hasSize(6)
          .doesNotHaveDuplicates();
      assertThat(turns.sent)
          .filteredOn(call -> !call.contains(" second "))
          .containsExactlyInAnyOrderElementsOf(
              sentBefore.stream()
                  .filter(call -> call.matches("(?!chat-resolved).* (lose|hang|fail) .*"))
                  .toList());
      assertThat(node.store().verify(checked -> {}).damage()).isEmpty();
    }
  }

  /** A backup and a mirror are stores too, with their store's identity. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCopyOfThatFormatRepairsAndRebuildsItsStore(boolean asMirror)
      throws IOException, SQLException {
    TestDatabase database = restore(Backend.H2);
    Path copy = Files.createDirectory(folder.resolve("copy"));
    Files.write(copy.resolve("holdfast.mv.db"), fixture("h2.mv.db"));
    StoreSettings settings =
        database.settings().withMirror(asMirror ? StoreLocation.of(copy) : null);
    StoreLocation backup = asMirror ? null : StoreLocation.of(copy);
    long events = database.query(Long.class, "SELECT COUNT(*) FROM event_journal").get(0);
    Files.delete(folder.resolve("holdfast.mv.db"));
    assertThat(Store.rebuild(settings, backup, copied -> {}).events()).isEqualTo(events);

    database.update("DELETE FROM event_journal WHERE sequence_number = 1");
    try (Store store = Store.open(settings, Access.WRITE)) {
      assertThat(store.repair(backup, checked -> {})).isNotEmpty();
      assertThat(store.verify(checked -> {}))
          .matches(report -> report.isClean() && report.events() == events);
    }
  }
}
