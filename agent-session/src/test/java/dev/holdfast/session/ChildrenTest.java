package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.archive.SessionSummary;
import dev.holdfast.session.archive.WaitingFor;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Sessions that ask, start and signal others. */
class ChildrenTest extends OnSharedNode {
  @Test
  void aParentFansOutAndEachChildRunsOnce() {
    List<String> ran = new CopyOnWriteArrayList<>();
    Sessions<String, String> workers =
        node.agent(
            "worker",
            (turn, job) ->
                turn.effect(
                    "work",
                    job,
                    String.class,
                    (input, key) -> ran.add(input) ? "did " + input : ""));
    Agent<String, String> agent =
        (turn, request) ->
            turn.parallel(
                    Stream.of("a", "b", "a")
                        .<Calls.Branch<String>>map(
                            name -> calls -> calls.ask(workers.get(name), name))
                        .toList())
                .toString();
    Session<String, String> parent = node.session("fan", agent);
    assertThat(get(parent.ask("1", ""))).isEqualTo("[did a, did b, did a]");
    assertThat(ran).containsExactlyInAnyOrder("a", "a", "b");
    assertThat(node.history(parent.id()))
        .contains("child 1.1.1.1 worker/b awaited", "1.1.1.1 worker/b finished");
    assertThat(node.history(workers.get("b").id()).get(0)).endsWith("from fan/s");
    node.assertReplays(parent.id(), agent);
  }

  @Test
  void startsAndSignalsArriveOnceAndInTheirOrder() {
    Session<String, String> listener =
        node.session(
            "listener",
            (turn, request) ->
                request
                    + turn.awaitSignal("n", Integer.class)
                    + turn.awaitSignal("n", Integer.class));
    Session<String, String> sender =
        node.session(
            "sender",
            (turn, request) -> {
              String first = turn.start(listener, "a");
              turn.start(listener, "own-id", "b");
              turn.start(listener, "own-id", "another body");
              IntStream.range(0, 4).forEach(number -> turn.signal(listener, "n", number));
              turn.sleep(Duration.ofMillis(1));
              return first;
            });
    assertThat(get(listener.ask(get(sender.ask("1", "")), "a"))).isEqualTo("a01");
    assertThat(get(listener.ask("own-id", "b"))).isEqualTo("b23");
    eventually(() ->
        node.history(sender.id()).stream()
            .anyMatch(
                line -> line.startsWith("a message was refused") && line.contains("another body")));
  }

  @Test
  void aFailureComesUpAndBothCanBeResumed() {
    AtomicBoolean broken = new AtomicBoolean(true);
    Session<String, String> child =
        node.session(
            "flaky-child",
            (turn, request) -> {
              turn.effect("hold", "", String.class, (input, key) -> "held");
              return turn.step(
                  "read",
                  "",
                  String.class,
                  none -> {
                    if (broken.get()) {
                      throw new IOException("disk");
                    }
                    return "read";
                  });
            });
    Session<String, String> parent =
        node.session("flaky-parent", (turn, request) -> turn.ask(child, ""));
    assertThatThrownBy(() -> get(parent.ask("1", "")))
        .hasMessageContainingAll(
            "flaky-child/s failed", "IOException: disk", "Nothing undid its effects 1.1 hold");
    broken.set(false);
    get(node.operations.resume(child.id(), 1, "ops"));
    get(node.operations.resume(parent.id(), 1, "ops"));
    assertThat(get(parent.ask("1", ""))).isEqualTo("read");
    assertThat(node.read(archive -> archive.stateAt(child.id(), Long.MAX_VALUE)).turns()).isOne();
  }

  @Test
  void aCancelFlowsDownAndTheDeepestIsUndoneFirstButAStartedSessionGoesOn() {
    List<String> undone = new CopyOnWriteArrayList<>();
    Sessions<String, String> tree = node.handles("tree");
    node.agent(
        "tree",
        (turn, name) -> {
          turn.onFailure("undo", name, (input, key) -> undone.add(input));
          if (name.equals("top")) {
            turn.start(tree.get("apart"), "apart");
          }
          return name.equals("top")
              ? turn.ask(tree.get("middle"), "middle")
              : name.equals("middle")
                  ? turn.ask(tree.get("leaf"), "leaf")
                  : turn.awaitApproval("go", "").operator();
        });
    CompletionStage<String> reply = tree.get("top").ask("1", "top");
    node.awaitStatus(tree.get("apart").id(), SessionStatus.AWAITING_APPROVAL);
    eventually(() ->
        get(tree.get("top").waitingFor()).halted().stream()
            .map(SessionSummary::id)
            .toList()
            .equals(List.of(tree.get("leaf").id())));
    get(node.operations.cancel(tree.get("top").id(), "ops", ""));
    assertThatThrownBy(() -> get(reply)).hasMessageContaining("cancelled: by ops");
    assertThat(undone).containsExactly("leaf", "middle", "top");
    assertThat(get(tree.get("apart").waitingFor()).status())
        .isEqualTo(SessionStatus.AWAITING_APPROVAL);
  }

  @Test
  void aCancelWithdrawsARequestThatIsStillQueuedAndAnErasedChildFails() {
    Session<String, String> busy =
        node.session("busy", (turn, request) -> turn.awaitSignal("never", String.class));
    Sessions<String, String> parents = node.agent("patient", (turn, request) -> turn.ask(busy, ""));
    get(busy.submit("own", ""));
    CompletionStage<String> cancelled = parents.get("one").ask("1", "");
    CompletionStage<String> bereft = parents.get("two").ask("1", "");
    eventually(() -> get(busy.waitingFor()).queued().size() == 2);
    get(node.operations.cancel(parents.get("one").id(), "ops", ""));
    assertThatThrownBy(() -> get(cancelled)).hasMessageContaining("cancelled");
    assertThat(get(busy.waitingFor()).queued())
        .extracting(WaitingFor.Queued::from)
        .containsExactly(parents.get("two").id());
    get(node.operations.erase(busy.id()));
    assertThatThrownBy(() -> get(bereft)).hasMessageContaining("was erased");
    assertThatThrownBy(() -> get(parents.get("three").ask("1", "")))
        .hasMessageContaining("was erased");
  }

  @Test
  void aSessionThatWouldWaitForItselfFailsWithTheCircleNamed() {
    Sessions<String, String> ring = node.handles("ring");
    node.agent("ring", (turn, way) -> turn.ask(ring.get(way.substring(0, 1)), way.substring(1)));
    assertThatThrownBy(() -> get(ring.get("a").ask("1", "a")))
        .hasMessageContaining("wait for one another: ring/a -> ring/a");
    assertThatThrownBy(() -> get(ring.get("a").ask("2", "bca")))
        .hasMessageContaining("ring/a -> ring/b -> ring/c -> ring/a");
  }

  @Test
  void twoTurnsThatBeganApartAndAskEachOtherDoNotWaitForEver() {
    Sessions<String, String> pair = node.handles("pair");
    node.agent(
        "pair",
        (turn, other) ->
            other.isEmpty()
                ? "answer"
                : turn.awaitSignal("go", String.class) + turn.ask(pair.get(other), ""));
    get(pair.get("a").submit("1", "b"));
    get(pair.get("b").submit("1", "a"));
    get(pair.get("a").signal("s", "go", ""));
    eventually(() -> get(pair.get("b").waitingFor()).queued().size() == 1);
    get(pair.get("b").signal("s", "go", ""));
    assertThatThrownBy(() -> get(pair.get("b").ask("1", "a")))
        .hasMessageContaining("pair/a -> pair/b -> pair/a");
    assertThat(get(pair.get("a").ask("1", "b"))).isEqualTo("answer");
  }

  @Test
  void aChildMayAskAParentThatAnswersWhileItWaits() {
    Session<String, String> child =
        node.session(
            "curious",
            (turn, request) -> "told " + turn.ask(node.handles("informed").get("s"), "which?"));
    Session<String, String> parent =
        node.session(
            "informed",
            (turn, request) ->
                turn.whileAnswering(
                    String.class, (calls, question) -> "this one", calls -> calls.ask(child, "")));
    assertThat(get(parent.ask("1", ""))).isEqualTo("told this one");
  }

  @Test
  void aForkOfADamagedParentDoesNotRunTheChildAgain(@TempDir Path folder) {
    TestDatabase database = Backend.H2.create(folder);
    AtomicInteger runs = new AtomicInteger();
    try (TestNode own = new TestNode(database, "holdfast.repair.enabled = off")) {
      Session<String, String> child =
          own.session(
              "payer",
              (turn, request) ->
                  "payment "
                      + turn.effect(
                          "pay", "", Integer.class, (input, key) -> runs.incrementAndGet()));
      Sessions<String, String> parents =
          own.agent("forked", (turn, request) -> request.isEmpty() ? "" : turn.ask(child, request));
      get(parents.get("old").ask("1", ""));
      get(parents.get("old").ask("2", "pay"));
      database.update(
          "UPDATE event_journal SET event_payload = ? WHERE persistence_id = ? AND sequence_number > 2",
          new byte[40],
          parents.get("old").id().streamId());
      get(own.operations.fork(parents.get("old").id(), 1, "new", "ops"));
      assertThat(get(parents.get("new").ask("2", "pay"))).isEqualTo("payment 1");
      assertThat(runs).hasValue(1);
    }
  }

  @Test
  void aParentThatWentOnAfterItsChildWasCancelledIsStillUndoneByItsOwnCancel() {
    List<String> undone = new CopyOnWriteArrayList<>();
    Session<String, String> child =
        node.session("dispensable", (turn, request) -> turn.awaitSignal("never", String.class));
    Session<String, String> parent =
        node.session(
            "going-on",
            (turn, request) -> {
              try {
                turn.parallel(List.<Calls.Branch<String>>of(calls -> calls.ask(child, "")));
              } catch (CallFailedException e) {
                turn.onFailure("undo", "", (input, key) -> undone.add("undone"));
              }
              return turn.awaitApproval("go", "").operator();
            });
    CompletionStage<String> reply = parent.ask("1", "");
    node.awaitStatus(child.id(), SessionStatus.WAITING);
    get(node.operations.cancel(child.id(), "ops", ""));
    node.awaitStatus(parent.id(), SessionStatus.AWAITING_APPROVAL);
    get(node.operations.cancel(parent.id(), "ops", ""));
    assertThatThrownBy(() -> get(reply)).hasMessageEndingWith("by ops");
    assertThat(undone).hasSize(1);
  }

  @Test
  void aSignalAndACancelPassARequestThatWaitsForRoom(@TempDir Path folder) {
    try (TestNode small =
        new TestNode(Backend.H2.create(folder), "holdfast.sessions.max-queued-per-session = 2")) {
      Sessions<String, String> workers =
          small.agent(
              "full",
              (turn, request) -> turn.number() == 1 ? turn.awaitSignal("go", String.class) : "");
      Sessions<String, String> senders =
          small.agent(
              "sender",
              (turn, name) ->
                  turn.parallel(
                          IntStream.range(0, 4)
                              .<Calls.Branch<String>>mapToObj(number ->
                                  calls -> {
                                    if (number == 3 && name.equals("signals")) {
                                      calls.awaitSignal("now", String.class);
                                      calls.start(workers.get(name), "");
                                      calls.signal(workers.get(name), "go", "");
                                      return "";
                                    }
                                    return calls.ask(workers.get(name), "");
                                  })
                              .toList())
                      .toString());
      CompletionStage<String> signalling = senders.get("signals").ask("1", "signals");
      CompletionStage<String> cancelled = senders.get("cancels").ask("1", "cancels");
      eventually(() ->
          Stream.of("signals", "cancels")
              .allMatch(name -> get(workers.get(name).waitingFor()).queued().size() == 2));
      get(senders.get("signals").signal("s", "now", ""));
      get(small.operations.cancel(senders.get("cancels").id(), "ops", ""));
      assertThat(get(signalling)).isEqualTo("[, , , ]");
      assertThatThrownBy(() -> get(cancelled)).hasMessageContaining("cancelled");
    }
  }
}
