package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.guard.receipt.DamageKind;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.snapshot.Checkpoints;
import dev.holdfast.session.internal.snapshot.Delta;
import dev.holdfast.session.internal.snapshot.Loader;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What survives a node that stops, and what new code may do with it. */
class RestartTest {
  @TempDir Path folder;

  private final List<String> paid = new CopyOnWriteArrayList<>();

  private Agent<String, String> payAfterSignal(String effectName, String amount) {
    return (turn, request) -> {
      try {
        turn.effect(
            effectName, Map.of("amount", amount), Boolean.class, (input, key) -> paid.add(key));
      } catch (Exception swallowed) {
        turn.progress(swallowed.toString());
      }
      return turn.awaitSignal("go", String.class);
    };
  }

  private TestDatabase withWaitingTurn() {
    TestDatabase database = Backend.H2.create(folder);
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = node.session("a", payAfterSignal("pay", "10"));
      get(session.submit("r1", ""));
      node.awaitStatus(session.id(), SessionStatus.WAITING);
    }
    return database;
  }

  @OnEachBackend
  void aShutdownLetsAnEffectFinishAndTheTurnResumesWithNoClientAsking(Backend backend)
      throws Exception {
    TestDatabase database = backend.create(folder);
    CountDownLatch inFlight = new CountDownLatch(1);
    CountDownLatch release = new CountDownLatch(1);
    Agent<String, String> agent =
        (turn, request) -> {
          turn.effect(
              "slow",
              "",
              Boolean.class,
              (input, key) -> {
                inFlight.countDown();
                return release.await(1, TimeUnit.MINUTES) && paid.add("slow");
              });
          turn.awaitSignal("never", String.class, Duration.ofMillis(1));
          return "" + turn.effect("next", "", Boolean.class, (input, key) -> paid.add("next"));
        };
    try (TestNode node = new TestNode(database)) {
      get(node.session("a", agent).submit("r1", ""));
      inFlight.await();
      org.apache.pekko.actor.CoordinatedShutdown.get(node.embedded.system())
          .addTask(
              "before-cluster-shutdown",
              "release",
              () -> {
                CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS)
                    .execute(release::countDown);
                return completedFuture(org.apache.pekko.Done.done());
              });
    }
    try (TestNode node = new TestNode(database)) {
      node.awaitStatus(node.session("a", agent).id(), SessionStatus.IDLE);
    }
    assertThat(paid).containsExactly("slow", "next");
  }

  @Test
  void recompiledCodeCarriesOnSinceOnlyNamesIdentifyCalls() {
    record Renamed(String amount) {}
    class Recompiled implements Agent<String, String> {
      @Override
      public String run(Turn turn, String request) {
        return turn.effect("pay", new Renamed("10"), Object.class, (input, key) -> paid.add(key))
            + turn.awaitSignal("go", String.class);
      }
    }
    try (TestNode node = new TestNode(withWaitingTurn())) {
      Session<String, String> session = node.session("a", new Recompiled());
      get(session.signal("s1", "go", "!"));
      assertThat(get(session.ask("r1", ""))).isEqualTo("true!");
    }
    assertThat(paid).hasSize(1);
  }

  @Test
  void divergentCodeChangesNothingAndMatchingCodeResumesUnasked() {
    TestDatabase database = withWaitingTurn();
    SessionId id = new SessionId("a", "s");
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = node.session("a", payAfterSignal("pay", "99"));
      get(session.signal("s1", "go", "done"));
      long records = node.read(archive -> archive.summary(id)).records();
      assertThatThrownBy(() -> get(session.ask("r1", "")))
          .isInstanceOfSatisfying(
              SessionException.Diverged.class,
              e -> {
                assertThat(e)
                    .hasMessageContaining("effect pay differs at /amount")
                    .hasMessageNotContaining("99");
                assertThat(e.divergence())
                    .extracting(Divergence::position, Divergence::recorded, Divergence::actual)
                    .containsExactly("1", "\"10\"", "\"99\"");
              });
      assertThat(node.read(archive -> archive.summary(id)).status())
          .isEqualTo(SessionStatus.DIVERGED);
      assertThat(get(node.operations.divergence(id))).isPresent();
      // One record gives the signal to its wait and claims the turn, and one gives the turn up.
      assertThat(node.read(archive -> archive.summary(id)).records())
          .isBetween(records, records + 2);
    }
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = node.session("a", payAfterSignal("pay", "10"));
      node.awaitStatus(id, SessionStatus.IDLE);
      assertThat(get(session.ask("r1", ""))).isEqualTo("done");
    }
    assertThat(paid).hasSize(1);
  }

  @Test
  void aDivergedTurnCanBeCancelled() {
    try (TestNode node = new TestNode(withWaitingTurn())) {
      Session<String, String> session = node.session("a", payAfterSignal("renamed", "10"));
      get(node.operations.cancel(session.id(), "ops", ""));
      node.awaitStatus(session.id(), SessionStatus.IDLE);
      assertThatThrownBy(() -> get(session.ask("r1", "")))
          .isInstanceOf(SessionException.TurnFailed.class)
          .hasMessageContaining("no compensation ran");
    }
    assertThat(paid).hasSize(1);
  }

  @Test
  void aSnapshotThatNoLongerDecodesIsReportedAndPassedOver() {
    TestDatabase database = Backend.H2.create(folder);
    Agent<String, String> counter =
        (turn, request) -> {
          turn.state().append("seen", request);
          return turn.state().list("seen", String.class).toString();
        };
    SessionId id = new SessionId("a", "s");
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = node.session("a", counter);
      get(session.ask("r1", "a"));
      HoldfastPlugin plugin = HoldfastPlugin.get(node.embedded.system());

      SessionState state = Loader.fromStart(node.store(), id.streamId(), 2).state();
      get(plugin.saveSnapshot(id.streamId(), 2, Checkpoints.base(state)));
      get(session.ask("r2", "b"));
      // Sealed and intact, but its content does not give the digests that it records.
      get(plugin.saveSnapshot(id.streamId(), 4, new Delta(2, 4, 2, "other digests", List.of())));
    }
    try (TestNode node = new TestNode(database)) {
      assertThat(get(node.session("a", counter).ask("r3", "c"))).isEqualTo("[a, b, c]");
      assertThat(node.store().receipts(id.streamId(), Long.MAX_VALUE, 10))
          .singleElement()
          .extracting(stored -> stored.receipt().kind())
          .isEqualTo(DamageKind.UNREADABLE);
    }
  }

  @Test
  void excessRequestsAreRefusedAndTheOthersFinish() {
    CountDownLatch release = new CountDownLatch(1);
    try (TestNode node =
        new TestNode(
            Backend.H2.create(folder),
            "holdfast.sessions { max-waiting-requests = 5, max-running-turns = 1, sweep = off }")) {
      Sessions<String, Boolean> sessions =
          node.embedded
              .holdfast()
              .register(
                  "a",
                  String.class,
                  Boolean.class,
                  (turn, request) ->
                      turn.step(
                          "wait", "", Boolean.class, input -> release.await(1, TimeUnit.MINUTES)));
      List<CompletionStage<Boolean>> taken =
          IntStream.range(0, 5).mapToObj(i -> sessions.get("s" + i).ask("r", "")).toList();
      assertThatThrownBy(() -> get(sessions.get("s5").ask("r", "")))
          .isInstanceOf(SessionException.Overloaded.class)
          .hasMessageContaining("max-waiting-requests");
      release.countDown();
      assertThat(taken).allMatch(TestNode::get);
    }
  }

  @Test
  void notEvenALocalProcessCanTalkToASingleNode() throws Exception {
    try (TestNode node = new TestNode(Backend.H2.create(folder))) {
      int port = node.embedded.system().address().getPort().orElseThrow();
      try (SSLSocket socket =
          (SSLSocket)
              SSLSocketFactory.getDefault().createSocket(InetAddress.getLoopbackAddress(), port)) {
        // The node has no certificate to offer, so it is the node that ends the handshake.
        assertThatThrownBy(socket::startHandshake)
            .isInstanceOf(IOException.class)
            .hasMessageNotContaining("PKIX");
      }
      assertThat(get(node.session("a", (turn, request) -> request).ask("r1", "still serving")))
          .isEqualTo("still serving");
    }
  }

  @Test
  void anEmbeddedNodeStartsFromALoadedConfiguration(@TempDir Path folder) {
    try (EmbeddedHoldfast node =
        EmbeddedHoldfast.start(
            ConfigFactory.parseString("holdfast.store.user = ${?NOT_SET}")
                .withFallback(ConfigFactory.load(Backend.H2.create(folder).config())))) {
      assertThat(node.system().settings().config().getString("pekko.remote.artery.transport"))
          .isEqualTo("tls-tcp");
      Session<String, String> session =
          node.holdfast()
              .register("echo", String.class, String.class, (turn, request) -> request)
              .get("s");
      assertThat(get(session.ask("r1", "hello"))).isEqualTo("hello");
    }
  }

  @Test
  void erasingASessionThatIsNotInMemoryLogsNoFailure(@TempDir Path folder) {
    TestDatabase database = Backend.H2.create(folder);
    SessionId id;
    try (TestNode node = new TestNode(database)) {
      Session<String, String> session = node.session("echo", (turn, request) -> request);
      get(session.ask("r1", "hello"));
      id = session.id();
    }
    Log log = new Log();
    try (log;
        TestNode node = new TestNode(database)) {
      get(node.operations.erase(id));
      assertThat(node.store().stream(id.streamId()).orElseThrow().erased()).isTrue();
    }
    assertThat(log.text()).doesNotContain("ErasedStreamException");
  }
}
