package dev.holdfast.session.cluster;

import static dev.holdfast.session.cluster.LocalCluster.eventually;
import static dev.holdfast.session.cluster.LocalCluster.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.Turn;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Three nodes of {@code config/cluster.conf}. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ClusterTest {
  private final Queue<String> effects = new ConcurrentLinkedQueue<>();
  private final Map<String, CompletableFuture<String>> answers = new ConcurrentHashMap<>();
  private final AtomicInteger ids = new AtomicInteger();
  private LocalCluster cluster;

  @BeforeAll
  void start() {
    List<Integer> ports = LocalCluster.freePorts(3);
    String seeds =
        ports.stream()
            .map(port -> "\"pekko://holdfast@127.0.0.1:" + port + "\"")
            .toList()
            .toString();
    cluster =
        new LocalCluster(
            "cluster.conf",
            ports,
            node -> "pekko.cluster.seed-nodes = " + seeds,
            (node, holdfast) ->
                holdfast.register(
                    "agent",
                    String.class,
                    String.class,
                    (turn, request) -> run(node, turn, request)));
  }

  @AfterAll
  void stop() {
    answers.values().forEach(answer -> answer.complete("too late"));
    if (cluster != null) {
      cluster.close();
    }
  }

  private String run(int node, Turn turn, String request) {
    if (request.equals("where")) {
      return Integer.toString(node);
    }
    if (request.equals("sleep")) {
      turn.sleep(Duration.ofHours(1));
    }
    if (request.startsWith("pay")) {
      String paid =
          turn.effect(
              "pay",
              request,
              String.class,
              (input, key) -> {
                effects.add(input);
                return answer(input).join();
              });
      return turn.effect(
          "confirm",
          paid,
          String.class,
          (input, key) -> {
            effects.add("confirm " + request);
            return input;
          });
    }
    turn.state().put("last", request);
    return request;
  }

  @Test
  void oneRequestIdThroughTwoNodesAtOnceIsOneTurn() {
    CompletionStage<String> one = cluster.through(0, "twice").ask("r", "pay twice");
    CompletionStage<String> other = cluster.through(1, "twice").ask("r", "pay twice");
    // Each node's messages stay in order, so both asks have arrived once these are answered.
    get(cluster.through(0, "twice").submit("r", "pay twice"));
    get(cluster.through(1, "twice").submit("r", "pay twice"));
    assertThatThrownBy(() -> get(cluster.through(2, "twice").ask("r", "pay more")))
        .hasCauseInstanceOf(SessionException.Refused.class);
    answer("pay twice").complete("paid");

    assertThat(
            List.of(get(one), get(other), get(cluster.through(2, "twice").ask("r", "pay twice"))))
        .containsOnly("paid");
    assertThat(effects).containsOnlyOnce("pay twice").doesNotContain("pay more");
  }

  @Test
  @Tag("long")
  void aRequestAReplyAndAStateOfFullSizeCrossBetweenNodes() {
    String session = sessionOn(1);
    // With its two quotes, exactly the limit.
    String large =
        new Random(1)
            .ints((8 << 20) - 2, 'a', 'z' + 1)
            .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
            .toString();

    assertThat(get(cluster.through(0, session).ask("large", large)).equals(large)).isTrue();
    assertThat(
            get(cluster.through(2, session).state())
                .get("last", String.class)
                .orElseThrow()
                .equals(large))
        .isTrue();
    assertThat(ownerOf(session, 0)).isEqualTo(1);
  }

  @Test
  void aRollingRestartLetsEffectsInFlightFinishAndKeepsTimers() {
    SessionId sleeper = cluster.through(0, "sleeper").id();
    get(cluster.through(0, "sleeper").submit("r", "sleep"));
    eventually(() -> cluster.summary(sleeper).status() == SessionStatus.WAITING);

    for (int node : List.of(2, 1, 0)) {
      int other = (node + 1) % 3;
      String paying = sessionOn(node);
      String bystander = sessionOn(node);
      String payment = "pay " + paying;
      SessionId id = cluster.through(other, paying).id();
      get(cluster.through(other, paying).submit("r", payment));
      eventually(() -> effects.contains(payment));

      CompletableFuture<Void> stopped = cluster.stop(node);
      eventually(() -> ownerOf(bystander, other) != node);
      assertThat(stopped).as("the shutdown, while its effect is in flight").isNotDone();
      answer(payment).complete("paid");
      get(stopped);

      // Nobody is asking. An effect that had been cut short would park the session.
      eventually(() -> cluster.summary(id).status() != SessionStatus.RUNNING);
      assertThat(get(cluster.through(other, paying).ask("r", payment))).isEqualTo("paid");
      assertThat(effects).containsOnlyOnce(payment, "confirm " + payment);
      cluster.awaitAllUp();
      cluster.start(node);
      cluster.awaitAllUp();
    }

    assertThat(cluster.summary(sleeper).status()).isEqualTo(SessionStatus.WAITING);
    cluster.skip(Duration.ofHours(1));
    eventually(() -> cluster.summary(sleeper).status() == SessionStatus.IDLE);
  }

  private CompletableFuture<String> answer(String payment) {
    return answers.computeIfAbsent(payment, key -> new CompletableFuture<>());
  }

  /** A new session. Consecutive names fall into different shards. */
  private String sessionOn(int node) {
    return Stream.generate(() -> "s" + (char) ('A' + ids.incrementAndGet()))
        .filter(name -> ownerOf(name, node) == node)
        .findFirst()
        .orElseThrow();
  }

  private int ownerOf(String session, int via) {
    return Integer.parseInt(
        get(cluster.through(via, session).ask(UUID.randomUUID().toString(), "where")));
  }
}
