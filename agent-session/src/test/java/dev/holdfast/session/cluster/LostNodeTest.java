package dev.holdfast.session.cluster;

import static dev.holdfast.session.cluster.LocalCluster.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.concurrent.Waiting;
import dev.holdfast.persistence.testing.ChildJvm;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.Limit;
import dev.holdfast.session.Schedule;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.archive.Archive;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.cluster.MemberStatus;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Parents, children, a limit and a schedule on three processes, of which one is killed. */
@Tag("long")
class LostNodeTest {
  private static final int PARENTS = Integer.getInteger("holdfast.parents", 1_000);
  private static final int CHILDREN = 10;
  private static final int LIMIT = 5;

  private final Map<String, List<String>> keysBySender = new ConcurrentHashMap<>();
  private final AtomicInteger atOnce = new AtomicInteger();
  private final AtomicInteger mostAtOnce = new AtomicInteger();

  /**
   * Takes the store's URL, the receiver's, its own port and that of the first node. It gives work
   * out if it is that one.
   */
  public static void main(String[] arguments) {
    EmbeddedHoldfast node =
        EmbeddedHoldfast.start(
            ConfigFactory.parseMap(
                    Map.of(
                        "holdfast.store.url",
                        arguments[0],
                        "pekko.remote.artery.canonical.hostname",
                        "127.0.0.1",
                        "pekko.remote.artery.canonical.port",
                        arguments[2],
                        "pekko.cluster.seed-nodes",
                        List.of("pekko://holdfast@127.0.0.1:" + arguments[3])))
                .withFallback(ConfigFactory.parseResources("holdfast-cluster.conf")));
    Holdfast holdfast = node.holdfast();
    HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    Calls.Tool<String, Integer> send =
        (sender, key) ->
            client
                .send(
                    HttpRequest.newBuilder(URI.create(arguments[1] + sender + "?" + key)).build(),
                    HttpResponse.BodyHandlers.discarding())
                .statusCode();
    Call<Integer> call = Call.of("send", Integer.class).whenInDoubt(InDoubt.sendAgain());
    Sessions<String, Integer> children =
        holdfast.register(
            "child",
            String.class,
            Integer.class,
            (turn, name) ->
                turn.effect(call.withLimit(Limit.atOnce("vendor", LIMIT)), "child-" + name, send));
    Sessions<String, Integer> parents =
        holdfast.register(
            "parent",
            String.class,
            Integer.class,
            (turn, name) ->
                turn.parallel(
                        IntStream.range(0, CHILDREN)
                            .mapToObj(number -> name + "-" + number)
                            .<Calls.Branch<Integer>>map(
                                child -> calls -> calls.ask(children.get(child), child))
                            .toList())
                    .size());
    Sessions<String, Integer> jobs =
        holdfast.register(
            "job",
            String.class,
            Integer.class,
            (turn, none) -> turn.effect(call, turn.requestId(), send));
    if (arguments[2].equals(arguments[3])) {
      // Not min-nr-of-members, with which the sessions of a lost oldest node never move.
      until(() ->
          Cluster.get(node.system())
                  .state()
                  .members()
                  .count(member -> member.status().equals(MemberStatus.up()))
              == 3);
      for (int schedule = 0; schedule < 12; schedule++) {
        get(
            holdfast
                .schedules()
                .put(
                    "s" + schedule,
                    Schedule.every(Duration.ofSeconds(1))
                        .whenMissed(Schedule.Missed.ALL)
                        .whenOverlapping(Schedule.Overlap.QUEUE),
                    jobs.get("j" + schedule),
                    ""));
      }
      IntStream.range(0, PARENTS)
          .forEach(parent -> parents.get("" + parent).submit("1", "" + parent));
    }
  }

  private void receive(HttpExchange exchange) throws IOException {
    String sender = exchange.getRequestURI().getPath().substring(1);
    keysBySender
        .computeIfAbsent(sender, first -> new CopyOnWriteArrayList<>())
        .add(exchange.getRequestURI().getQuery());
    if (sender.startsWith("child")) {
      mostAtOnce.accumulateAndGet(atOnce.incrementAndGet(), Math::max);
      Waiting.pause(Duration.ofMillis(10));
      atOnce.decrementAndGet();
    }
    exchange.sendResponseHeaders(204, -1);
    exchange.close();
  }

  private List<List<String>> deliveries(String prefix) {
    return keysBySender.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(prefix))
        .map(Map.Entry::getValue)
        .toList();
  }

  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void allEndEachChildRunsOnceTheLimitHoldsAndNoFiringIsLostOrDoubled() throws Exception {
    TestDatabase database = LocalCluster.database();
    Store.open(database.settings(), Access.CREATE).close();
    HttpServer receiver =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 100);
    ExecutorService handlers = Executors.newCachedThreadPool();
    receiver.setExecutor(handlers);
    receiver.createContext("/", this::receive);
    receiver.start();
    List<Integer> ports = LocalCluster.freePorts(3);
    List<Process> nodes = new ArrayList<>();
    try (Store store = Store.open(database.settings(), Access.READ)) {
      for (int port : ports) {
        nodes.add(
            new ProcessBuilder(
                    ChildJvm.command(
                        List.of(
                            "-Xmx768m", "-XX:TieredStopAtLevel=1", "-Dholdfast.parents=" + PARENTS),
                        LostNodeTest.class,
                        database.url(),
                        "http://127.0.0.1:" + receiver.getAddress().getPort() + "/",
                        "" + port,
                        "" + ports.get(0)))
                .redirectErrorStream(true)
                .redirectOutput(new File("target/lost-node-" + nodes.size() + ".log"))
                .start());
      }
      Archive archive = new Archive(store);
      until(() -> deliveries("child").size() >= PARENTS * CHILDREN / 4);
      nodes.get(2).destroyForcibly().waitFor();
      Instant killed = Instant.now();
      assertThat(archive.sessions(SessionStatus.IDLE, "parent/", null, PARENTS))
          .hasSizeLessThan(PARENTS);
      until(() -> archive.sessions(SessionStatus.IDLE, "parent/", null, PARENTS).size() == PARENTS);
      Instant ended = Instant.now().truncatedTo(ChronoUnit.SECONDS);

      archive.forEach(
          null,
          "parent/",
          parent -> assertThat(archive.session(parent.id()).lastFailure()).isEmpty());
      archive.forEach(
          null,
          "child/",
          child -> assertThat(archive.stateAt(child.id(), Long.MAX_VALUE).turns()).isOne());
      assertThat(deliveries("child"))
          .hasSize(PARENTS * CHILDREN)
          .allMatch(keys -> Set.copyOf(keys).size() == 1);
      // Only a call that was in flight at the kill is sent again, under its key.
      assertThat(deliveries("child"))
          .filteredOn(keys -> keys.size() > 1)
          .hasSizeLessThanOrEqualTo(LIMIT);
      assertThat(mostAtOnce).hasValue(LIMIT);
      for (int schedule = 0; schedule < 12; schedule++) {
        checkFirings("s" + schedule + "@", killed, ended);
      }
      System.out.println(
          deliveries("child").stream().mapToInt(List::size).sum()
              + " calls, "
              + deliveries("s").size()
              + " firings, "
              + Duration.between(killed, ended).toSeconds()
              + " s from the kill to the end");
    } finally {
      nodes.forEach(Process::destroyForcibly);
      receiver.stop(0);
      handlers.shutdown();
    }
  }

  private void checkFirings(String prefix, Instant killed, Instant ended) {
    until(() -> keysBySender.containsKey(prefix + ended));
    List<Instant> times =
        keysBySender.keySet().stream()
            .filter(sender -> sender.startsWith(prefix))
            .map(sender -> Instant.parse(sender.substring(prefix.length())))
            .filter(time -> !time.isAfter(ended))
            .sorted()
            .toList();
    assertThat(times.get(0)).isBefore(killed);
    assertThat(times).hasSize((int) Duration.between(times.get(0), ended).toSeconds() + 1);
    assertThat(deliveries(prefix)).allMatch(keys -> Set.copyOf(keys).size() == 1);
  }

  private static void until(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(200)).atMost(Duration.ofMinutes(10)).until(condition);
  }
}
