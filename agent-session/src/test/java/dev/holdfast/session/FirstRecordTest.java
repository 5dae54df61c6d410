package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.metrics.EventFeed;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.session.internal.record.RecordCodec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.persistence.typed.PublishedEvent;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A turn's start waits to share a record with its first intent, and with nothing that must follow
 * it.
 */
class FirstRecordTest extends OnSharedNode {
  @Test
  void aStartCanShareItsFirstIntentsRecord() {
    Session<String, String> session =
        node.session(
            "shared",
            (turn, request) -> turn.effect("pay", "", String.class, (input, key) -> "paid"));
    // A thread that is held up for a millisecond sends the start alone, so one turn proves nothing.
    TestNode.eventually(() -> {
      get(session.ask(UUID.randomUUID().toString(), ""));
      return records(session).contains(List.of("TurnStarted", "Called"));
    });
  }

  @Test
  void aStepRunsOnlyOnceTheStartIsStored() {
    Session<String, String> session =
        node.session(
            "stepping",
            (turn, request) ->
                turn.step(
                    "look",
                    "",
                    String.class,
                    input ->
                        String.valueOf(
                            node.store().stream(turn.sessionId().streamId())
                                .orElseThrow()
                                .status()
                                .label())));
    for (int turn = 0; turn < 20; turn++) {
      assertThat(get(session.ask("r" + turn, ""))).isEqualTo(SessionStatus.RUNNING.label());
    }
  }

  @Test
  void aTurnWithNoCallsStillTakesTwoRecords() {
    Session<String, String> session = node.session("empty", (turn, request) -> request);
    for (int turn = 0; turn < 20; turn++) {
      get(session.ask("r" + turn, ""));
    }
    assertThat(records(session))
        .hasSize(40)
        .containsOnly(List.of("TurnStarted"), List.of("TurnEnded"));
  }

  @Test
  void aStartIsStoredWhileTheTurnsOwnCodeDawdles() {
    CompletableFuture<String> reply = new CompletableFuture<>();
    Session<String, String> session = node.session("dawdling", (turn, request) -> reply.join());
    CompletionStage<String> asked = session.ask("r1", "");
    node.awaitStatus(session.id(), SessionStatus.RUNNING);
    reply.complete("done");
    assertThat(get(asked)).isEqualTo("done");
  }

  @Test
  void aStartIsStoredWhileItsTurnWaitsForASlot(@TempDir Path folder) {
    try (TestNode full =
        new TestNode(Backend.H2.create(folder), "holdfast.sessions.max-running-turns = 1")) {
      CompletableFuture<String> reply = new CompletableFuture<>();
      Session<String, String> first = full.session("first", (turn, request) -> reply.join());
      get(first.submit("r1", ""));
      Session<String, String> second = full.session("second", (turn, request) -> request);
      CompletionStage<String> asked = second.ask("r1", "next");
      try {
        full.awaitStatus(second.id(), SessionStatus.RUNNING);
      } finally {
        reply.complete("done");
      }
      assertThat(get(asked)).isEqualTo("next");
    }
  }

  @Test
  void recordsStayOffTheEventStream() {
    List<Object> heard = new CopyOnWriteArrayList<>();
    EventFeed.subscribe(
        (org.apache.pekko.actor.ExtendedActorSystem) Adapter.toClassic(node.embedded.system()),
        PublishedEvent.class,
        heard::add);
    List<SessionEvent.Checkpointed> later = new CopyOnWriteArrayList<>();
    EventFeed.subscribe(
        (org.apache.pekko.actor.ExtendedActorSystem) Adapter.toClassic(node.embedded.system()),
        SessionEvent.Checkpointed.class,
        later::add);
    Session<String, String> session = node.session("private", (turn, request) -> request);
    get(session.ask("r1", "secret"));
    get(session.ask("r2", "secret"));
    TestNode.eventually(
        () -> later.stream().anyMatch(event -> event.session().equals(session.id())));
    assertThat(heard).isEmpty();
  }

  private static List<List<String>> records(Session<String, String> session) {
    List<List<String>> records = new ArrayList<>();
    node.store()
        .readEvents(
            session.id().streamId(),
            1,
            Long.MAX_VALUE,
            event ->
                records.add(
                    RecordCodec.decode(event.payload()).stream()
                        .map(entry -> entry.getClass().getSimpleName())
                        .toList()));
    return records;
  }
}
