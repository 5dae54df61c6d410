package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.archive.PendingCall;
import dev.holdfast.session.archive.WaitingFor;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Requests that come while a turn is unfinished. */
class InboxTest extends OnSharedNode {
  private static final Agent<String, String> LOGGING =
      (turn, request) -> {
        if (request.equals("wait")) {
          turn.awaitApproval("go", "");
        }
        turn.state().append("seen", request);
        return String.join(" ", turn.state().list("seen", String.class));
      };

  @OnEachBackend
  void submittedRequestsOutliveTheirNodeAndRunUnattendedInOrder(
      Backend backend, @TempDir Path folder) {
    TestDatabase database = backend.create(folder);
    try (TestNode first = new TestNode(database)) {
      Session<String, String> session = first.session("inbox", LOGGING);
      Stream.of("wait", "a", "b", "c", "b")
          .map(request -> session.submit(request, request))
          .toList()
          .forEach(TestNode::get);
      first.awaitStatus(session.id(), SessionStatus.AWAITING_APPROVAL);
    }
    try (TestNode second = new TestNode(database)) {
      Session<String, String> session = second.session("inbox", LOGGING);
      WaitingFor waiting = get(session.waitingFor());
      assertThat(waiting.requestId()).isEqualTo("wait");
      assertThat(waiting.calls()).extracting(PendingCall::name).containsExactly("go");
      assertThat(waiting.queued())
          .extracting(WaitingFor.Queued::requestId)
          .containsExactly("a", "b", "c");
      second.approve(session.id());
      second.awaitStatus(session.id(), SessionStatus.IDLE);
      assertThat(get(session.ask("c", "c"))).isEqualTo("wait a b c");
      second.assertReplays(session.id(), LOGGING);
    }
  }

  @Test
  void aQueuedRequestCanBeWithdrawnButNotOneThatHasBegun() {
    Session<String, String> session = node.session("withdrawn", LOGGING);
    get(session.submit("1", "wait"));
    get(session.submit("2", "a"));
    get(session.submit("3", "b"));
    CompletionStage<String> reply = session.ask("2", "a");
    assertThatThrownBy(() -> get(session.submit("2", "other")))
        .hasMessageContaining("another body");
    get(session.withdraw("2"));
    get(session.withdraw("2"));
    assertThatThrownBy(() -> get(reply)).hasMessageContaining("cancelled: withdrawn by its caller");
    assertThatThrownBy(() -> get(session.withdraw("1")))
        .isInstanceOf(SessionException.Refused.class);
    node.approve(session.id());
    assertThat(get(session.ask("3", "b"))).isEqualTo("wait b");
    assertThatThrownBy(() -> get(session.ask("2", "a"))).hasMessageContaining("withdrawn");
    assertThat(node.history(session.id()))
        .contains("request 2 queued", "request 2 will not run: withdrawn by its caller");
  }

  @Test
  void anAskKeepsItsPlaceAmongSubmitsBehindARunningTurn() {
    CountDownLatch release = new CountDownLatch(1);
    Session<String, String> session =
        node.session(
            "mixed",
            (turn, request) -> {
              turn.step("work", "", Boolean.class, none -> release.await(1, TimeUnit.MINUTES));
              return LOGGING.run(turn, request);
            });
    get(session.submit("1", "a"));
    CompletionStage<String> asked = session.ask("2", "b");
    get(session.submit("3", "c"));
    CompletionStage<String> last = session.ask("4", "d");
    release.countDown();
    assertThat(get(asked)).isEqualTo("a b");
    assertThat(get(last)).isEqualTo("a b c d");
  }

  @Test
  void aFullQueueRefusesAtOnceAndTakesMoreLater(@TempDir Path folder) {
    try (TestNode small =
        new TestNode(Backend.H2.create(folder), "holdfast.sessions.max-queued-per-session = 3")) {
      Session<String, String> session = small.session("full", LOGGING);
      Stream.of("wait", "a", "b", "c").forEach(request -> get(session.submit(request, request)));
      assertThatThrownBy(() -> get(session.submit("d", "d")))
          .isInstanceOf(SessionException.Overloaded.class)
          .hasMessageContaining("max-queued-per-session");
      get(session.submit("c", "c"));
      get(session.withdraw("a"));
      get(session.submit("d", "d"));
      small.approve(session.id());
      assertThat(get(session.ask("d", "d"))).isEqualTo("wait b c d");
    }
  }

  @Test
  void aWaitingTurnAnswersRequestsAndOneThatFailsLeavesItWaiting() {
    Agent<String, String> agent =
        (turn, request) -> {
          turn.whileAnswering(
              String.class,
              (calls, message) -> {
                calls.state().append("asides", message);
                return calls.step("answer", message, String.class, text -> text.substring(4));
              },
              calls -> calls.awaitApproval("refund", ""));
          return "heard " + turn.state().list("asides", String.class);
        };
    Session<String, String> session = node.session("answering", agent);
    CompletionStage<String> reply = session.ask("1", "refund");
    assertThat(get(session.ask("2", "any news?"))).isEqualTo("news?");
    assertThatThrownBy(() -> get(session.ask("3", "?"))).hasMessageContaining("answer failed");
    get(session.submit("4", "and now?"));
    assertThat(get(session.ask("4", "and now?"))).isEqualTo("now?");
    node.approve(session.id());
    assertThat(get(reply)).isEqualTo("heard [any news?, ?, and now?]");
    assertThat(get(session.ask("2", "any news?"))).isEqualTo("news?");
    node.assertReplays(session.id(), agent);
  }

  @Test
  void anAnswerThatHasBegunIsFinishedAfterTheWaitEndsAndSharesACancel() {
    Agent<String, String> agent =
        (turn, request) ->
            turn.whileAnswering(
                String.class,
                (calls, message) -> calls.awaitSignal("facts", String.class),
                calls -> calls.awaitSignal("done", String.class));
    Sessions<String, String> sessions = node.agent("slow-answer", agent);
    for (String name : List.of("finished", "cancelled")) {
      Session<String, String> session = sessions.get(name);
      get(session.submit("1", ""));
      get(session.submit("2", ""));
      eventually(
          () -> node.pending(session.id()).stream().anyMatch(call -> call.name().equals("facts")));
      get(session.signal("d", "done", "main"));
    }
    get(sessions.get("finished").signal("f", "facts", "aside"));
    assertThat(get(sessions.get("finished").ask("2", ""))).isEqualTo("aside");
    assertThat(get(sessions.get("finished").ask("1", ""))).isEqualTo("main");
    CompletionStage<String> aside = sessions.get("cancelled").ask("2", "");
    get(node.operations.cancel(sessions.get("cancelled").id(), "ops", ""));
    assertThatThrownBy(() -> get(aside)).hasMessageContaining("cancelled: by ops");
  }

  @Test
  void listsAreTrimmedAndRemoved() {
    Agent<String, String> agent =
        (turn, request) -> {
          State state = turn.state();
          for (String word : request.split(" ", -1)) {
            switch (word) {
              case "trim" -> state.trim("list", 2);
              case "truncate" -> state.truncate("list", 1);
              case "remove" -> state.remove("list");
              default -> state.append("list", word);
            }
          }
          return state.list("list", String.class).toString();
        };
    Session<String, String> session = node.session("lists", agent);
    String empty = get(session.state()).digest();
    assertThat(get(session.ask("1", "a b c d trim e"))).isEqualTo("[c, d, e]");
    assertThat(get(session.ask("2", "trim f"))).isEqualTo("[d, e, f]");
    assertThat(get(session.ask("3", "truncate g"))).isEqualTo("[d, g]");
    assertThat(get(session.ask("4", "remove"))).isEqualTo("[]");
    assertThat(get(session.state()).digest()).isEqualTo(empty);
    node.assertReplays(session.id(), agent);
  }
}
