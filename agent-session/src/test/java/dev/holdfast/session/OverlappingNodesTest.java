package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Two single nodes with default settings on one PostgreSQL database, as in an overlapping deploy.
 */
@SuppressWarnings("try") // A node is started only to run.
class OverlappingNodesTest {
  private static final int HELD = 10;
  private static final int BUSY = 3;
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private record Delivery(String node, String session, String key) {}

  private final List<Delivery> deliveries = Collections.synchronizedList(new ArrayList<>());
  private final CompletableFuture<Boolean> finish = new CompletableFuture<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private TestDatabase database;
  private HttpServer receiver;

  /** Runs the sessions named after it, until its input closes. */
  static final class Child {
    public static void main(String[] arguments) throws IOException {
      try (EmbeddedHoldfast node =
          start("child", TestDatabase.at(arguments[0]), arguments[1], "")) {
        System.in.readAllBytes();
      }
    }
  }

  /** Each session pays again and again, until the receiver says that it is enough. */
  private static EmbeddedHoldfast start(
      String name, TestDatabase database, String receiver, String config) {
    EmbeddedHoldfast node =
        EmbeddedHoldfast.start(ConfigFactory.parseString(config).withFallback(database.config()));
    Call<Boolean> pay = Call.of("pay", Boolean.class).whenInDoubt(InDoubt.sendAgain());
    Calls.Tool<String, Boolean> tool =
        (session, key) ->
            CLIENT
                    .send(
                        HttpRequest.newBuilder(
                                URI.create(String.join("/", receiver, name, session, key)))
                            .POST(HttpRequest.BodyPublishers.noBody())
                            .build(),
                        HttpResponse.BodyHandlers.discarding())
                    .statusCode()
                == 204;
    Sessions<String, Integer> sessions =
        node.holdfast()
            .register(
                "a",
                String.class,
                Integer.class,
                (turn, session) -> {
                  int payments = 1;
                  while (!turn.effect(pay, session, tool)) {
                    payments++;
                  }
                  return payments;
                });
    sessions(name).forEach(session -> get(sessions.get(session).submit("r", session)));
    return node;
  }

  private static List<String> sessions(String node) {
    return IntStream.range(0, HELD + BUSY)
        .mapToObj(number -> node + (number < HELD ? "-held-" : "-busy-") + number)
        .toList();
  }

  @BeforeEach
  void startReceiver() throws IOException {
    Assumptions.assumeTrue(Backend.available().contains(Backend.POSTGRESQL));
    database = Backend.POSTGRESQL.create(Path.of("unused"));
    receiver = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 100);
    receiver.setExecutor(threads);
    receiver.createContext(
        "/",
        exchange -> {
          try (exchange) {
            String[] path = exchange.getRequestURI().getPath().split("/", -1);
            deliveries.add(new Delivery(path[1], path[2], path[3]));
            boolean enough =
                path[2].contains("held")
                    ? finish.join()
                    : finish.copy().completeOnTimeout(false, 20, TimeUnit.MILLISECONDS).join();
            exchange.sendResponseHeaders(enough ? 204 : 202, -1);
          }
        });
    receiver.start();
  }

  @AfterEach
  void stopReceiver() {
    finish.complete(true);
    if (receiver != null) {
      receiver.stop(0);
    }
    threads.shutdown();
  }

  private String url() {
    return "http://127.0.0.1:" + receiver.getAddress().getPort();
  }

  private List<Delivery> delivered() {
    return List.copyOf(deliveries);
  }

  private List<Delivery> repeats() {
    Set<String> keys = new HashSet<>();
    return delivered().stream().filter(delivery -> !keys.add(delivery.key)).toList();
  }

  private void awaitSessions(int nodes) {
    eventually(() ->
        delivered().stream().map(Delivery::session).distinct().count()
            == nodes * (long) (HELD + BUSY));
  }

  private static void signal(String name, Process process) throws Exception {
    assertThat(
            new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start().waitFor())
        .isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"TERM", "KILL", "STOP"})
  @Tag("long")
  void onlyWhatWasInFlightInALostNodeIsSentAgain(String fault) throws Exception {
    Process child =
        new ProcessBuilder(
                ChildJvm.command(
                    List.of("-XX:TieredStopAtLevel=1"), Child.class, database.url(), url()))
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      awaitSessions(1);
      try (EmbeddedHoldfast survivor = start("survivor", database, url(), "")) {
        awaitSessions(2);
        // Long enough for each sweeper to look at the other's turns several times.
        await()
            .during(Duration.ofSeconds(2))
            .until(() ->
                delivered().stream()
                    .allMatch(delivery -> delivery.session.startsWith(delivery.node)));
        assertThat(repeats()).isEmpty();

        signal(fault, child);
        long faultAt = System.nanoTime();
        if (!fault.equals("TERM")) {
          eventually(() ->
              repeats().stream().filter(delivery -> delivery.session.contains("held")).count()
                  == HELD);
          System.out.println(
              fault
                  + ": taken over after "
                  + Duration.ofNanos(System.nanoTime() - faultAt).toMillis()
                  + " ms");
        } else {
          eventually(() ->
              delivered().stream()
                  .anyMatch(delivery ->
                      delivery.node.equals("survivor") && delivery.session.startsWith("child")));
        }
        if (fault.equals("STOP")) {
          signal("CONT", child);
        }
        finish.complete(true);
        eventually(() ->
            get(survivor
                        .holdfast()
                        .operations()
                        .read(archive -> archive.sessions(SessionStatus.IDLE, "", null, 99)))
                    .size()
                == 2 * (HELD + BUSY));
        child.getOutputStream().close();
        child.waitFor();
      }
    } finally {
      child.destroyForcibly();
      finish.complete(true);
    }

    Map<String, String> lastByChild = new HashMap<>();
    delivered().stream()
        .filter(delivery -> delivery.node.equals("child"))
        .forEach(delivery -> lastByChild.put(delivery.session, delivery.key));
    assertThat(lastByChild.keySet()).containsExactlyInAnyOrderElementsOf(sessions("child"));
    assertThat(repeats())
        .extracting(Delivery::key)
        .doesNotHaveDuplicates()
        .isSubsetOf(fault.equals("TERM") ? List.of() : lastByChild.values());
  }

  @Test
  void withoutItsLeaseALiveNodesEffectsAreSentAgain() {
    try (EmbeddedHoldfast first = start("first", database, url(), "holdfast.sessions.lease = 1h")) {
      awaitSessions(1);
      assertThat(database.update("DELETE FROM holdfast_lease")).isOne();
      try (EmbeddedHoldfast second = start("second", database, url(), "")) {
        eventually(() -> repeats().size() >= HELD);
        finish.complete(true);
      }
    }
  }
}
