package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.session.archive.ConversationLine;
import dev.holdfast.session.archive.TimelineEntry;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Reading part of a session's records. */
class ArchiveTest extends OnSharedNode {

  @Test
  void eachRecordReadsAloneAsItDoesInTheWholeTimeline() {
    Sessions<String, String> sessions =
        node.agent(
            "paged",
            (turn, calls) -> {
              for (int i = 0; i < Integer.parseInt(calls); i++) {
                turn.effect("send-" + i, i, Integer.class, (input, _) -> input);
              }
              return turn.awaitApproval("last", calls).operator();
            });
    SessionId parent = sessions.get("parent").id();
    // The long turn's start lies several looks back from its end.
    Stream.of("1", "60", "0").forEach(calls -> runTurn(sessions.get("parent"), calls));
    SessionId fork = get(node.operations.fork(parent, 2, "fork", "ops"));
    runTurn(sessions.get("fork"), "2");

    for (SessionId id : List.of(parent, fork)) {
      List<TimelineEntry> whole = node.timeline(id, 1, Long.MAX_VALUE);
      assertThat(whole)
          .extracting(TimelineEntry::summary)
          .anyMatch(line -> line.matches("3\\.\\d last approved by ops"));
      assertThat(
              LongStream.rangeClosed(1, whole.getLast().sequence())
                  .boxed()
                  .flatMap(record -> node.timeline(id, record, record).stream()))
          .containsExactlyElementsOf(whole);
      assertThat(node.timeline(id, Long.MAX_VALUE, Long.MAX_VALUE)).isEmpty();
    }
  }

  private static void runTurn(Session<String, String> session, String request) {
    CompletionStage<String> reply = session.ask(request, request);
    node.approve(session.id());
    get(reply);
  }

  @Test
  void aConversationHidesTheClockButNotAnAgentsOwnStepOfThatName() {
    Session<String, String> session =
        node.session(
            "clock",
            (turn, city) -> {
              turn.now();
              return turn.step("now", city, String.class, _ -> "raining");
            });
    get(session.ask("1", "Oslo"));

    assertThat(
            node.<List<ConversationLine>>read(
                archive -> archive.conversation(session.id(), 1, Long.MAX_VALUE)))
        .filteredOn(line -> line.kind() == ConversationLine.Kind.STEP)
        .extracting(line -> line.output().asText())
        .containsExactly("raining");
  }
}
