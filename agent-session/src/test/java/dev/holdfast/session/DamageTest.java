package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.guard.receipt.Outcome;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.DamagedStreamException;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.PostgresServer;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.archive.TimelineEntry;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sessions whose stored records are damaged under them. */
class DamageTest {
  private static final SessionId ID = new SessionId("a", "s");
  private static final String WHERE = " WHERE persistence_id = ? AND sequence_number = ?";

  @TempDir Path folder;

  private final List<String> keys = new CopyOnWriteArrayList<>();
  private final Agent<String, String> payer =
      (turn, request) -> {
        turn.effect("pay", request, Boolean.class, (input, key) -> keys.add(key));
        turn.state().append("paid", request);
        return turn.state().list("paid", String.class).toString();
      };

  private static void flip(TestDatabase database, long sequence) {
    byte[] payload =
        database
            .query(
                byte[].class,
                "SELECT event_payload FROM event_journal" + WHERE,
                ID.streamId(),
                sequence)
            .get(0);
    payload[10] ^= 1;
    assertThat(
            database.update(
                "UPDATE event_journal SET event_payload = ?" + WHERE,
                payload,
                ID.streamId(),
                sequence))
        .isOne();
  }

  private static List<TimelineEntry> timeline(TestNode node) {
    List<TimelineEntry> entries = new CopyOnWriteArrayList<>();
    node.read(archive -> {
      archive.timeline(ID, 1, Long.MAX_VALUE, entries::add);
      return true;
    });
    return entries;
  }

  @OnEachBackend
  void aQuarantineWhileAnEffectIsInFlightPutsNothingInDoubt(Backend backend) throws Exception {
    TestDatabase database = backend.create(folder);
    CountDownLatch inFlight = new CountDownLatch(1);
    CountDownLatch release = new CountDownLatch(1);
    try (TestNode node = new TestNode(database, "holdfast.repair.enabled = off")) {
      Session<String, String> session =
          node.session(
              "a",
              (turn, request) -> {
                try {
                  turn.effect(
                      "pay",
                      request,
                      Boolean.class,
                      (input, key) -> {
                        inFlight.countDown();
                        return keys.add(key) && release.await(1, TimeUnit.MINUTES);
                      });
                  return ""
                      + turn.effect("mail", request, Boolean.class, (input, key) -> keys.add(key));
                } catch (Exception e) {
                  return "swallowed";
                }
              });
      CompletionStage<String> reply = session.ask("r1", "");
      inFlight.await();
      flip(database, 1);
      assertThatThrownBy(() -> node.store().readEvents(ID.streamId(), 1, 1, event -> {}))
          .isInstanceOf(DamagedStreamException.class);
      release.countDown();
      assertThatThrownBy(() -> get(reply))
          .isInstanceOf(SessionException.Quarantined.class)
          .hasMessageContaining("event 1: flip");
      assertThatThrownBy(() -> get(session.state()))
          .isInstanceOf(SessionException.Quarantined.class);
      assertThat(keys).hasSize(1);

      assertThat(get(node.operations.repair(ID, null, "ops")))
          .singleElement()
          .extracting(Receipt::outcome)
          .isEqualTo(Outcome.REPAIRED);
      assertThat(get(session.ask("r1", ""))).isEqualTo("true");
      assertThat(keys).hasSize(2).doesNotHaveDuplicates();
      assertThat(timeline(node)).extracting(TimelineEntry::summary).contains("repair by ops");
    }
  }

  @OnEachBackend
  void aForkOfADamagedSessionDoubtsWhatMayHaveHappenedUnderTheOriginalKeys(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (TestNode node = new TestNode(database)) {
      Sessions<String, String> sessions =
          node.embedded.holdfast().register("a", String.class, String.class, payer);
      Stream.of("one", "two", "three")
          .forEach(request -> get(sessions.get("s").ask(request, request)));
      List<String> original = List.copyOf(keys);
      long secondIntent =
          timeline(node).stream()
              .filter(entry -> entry.turn() == 2 && entry.type().equals("call"))
              .findFirst()
              .orElseThrow()
              .sequence();
      assertThat(database.update("DELETE FROM event_journal" + WHERE, ID.streamId(), secondIntent))
          .isOne();
      assertThat(node.store().repair(ID.streamId(), null))
          .singleElement()
          .extracting(Receipt::outcome)
          .isEqualTo(Outcome.UNREPAIRED);
      assertThatThrownBy(() -> get(node.operations.fork(ID, 2, "fork", "ops")))
          .isInstanceOf(SessionException.Refused.class)
          .hasMessageContaining("its last is 1");

      Session<String, String> fork =
          sessions.get(get(node.operations.fork(ID, 1, "fork", "ops")).name());
      // The second payment's intent is lost, and the third's is intact.
      for (String request : List.of("two", "three")) {
        assertThatThrownBy(() -> get(fork.ask(request, request)))
            .isInstanceOf(SessionException.Parked.class);
        PendingCall doubted = node.pending(fork.id()).get(0);
        assertThat(doubted.key()).isEqualTo(original.get(request.equals("two") ? 1 : 2));
        get(node.operations.resolve(fork.id(), doubted.id(), new Resolution.Happened(true), "ops"));
        get(fork.ask(request, request));
      }
      assertThat(keys).isEqualTo(original);
      assertThat(get(fork.ask("again", "three"))).isEqualTo("[one, two, three, three]");
      assertThat(keys).hasSize(4).doesNotHaveDuplicates();
      assertThat(node.read(archive -> archive.summary(ID)).status())
          .isEqualTo(SessionStatus.QUARANTINED);
      assertThat(node.store().receipts(ID.streamId(), Long.MAX_VALUE, 10)).isNotEmpty();
    }
  }

  @Test
  void aTurnRidesOutADatabaseCrashWithNothingInDoubt() throws Exception {
    Optional<PostgresServer> launched = PostgresServer.launch();
    org.junit.jupiter.api.Assumptions.assumeTrue(
        launched.isPresent(), "PostgreSQL is not installed");
    try (PostgresServer server = launched.get();
        TestNode node =
            new TestNode(
                TestDatabase.onServer(server.url(), "crash"),
                "holdfast.store.write-timeout = 100ms")) {
      CountDownLatch refused = new CountDownLatch(1);
      Session<String, String> session =
          node.session(
              "a",
              (turn, request) -> {
                turn.effect(
                    "pay",
                    request,
                    Boolean.class,
                    (input, key) -> {
                      server.crash();
                      return keys.add(key);
                    });
                try {
                  return ""
                      + turn.effect("mail", request, Boolean.class, (input, key) -> keys.add(key));
                } catch (Error unwinding) {
                  refused.countDown();
                  throw unwinding;
                }
              });
      CompletionStage<String> reply = session.ask("r1", "");
      refused.await();
      assertThat(keys).hasSize(1);
      server.start();
      assertThat(get(reply)).isEqualTo("true");
      assertThat(keys).hasSize(2).doesNotHaveDuplicates();
      assertThat(node.store().verify(checked -> {}).damage()).isEmpty();
    }
  }
}
