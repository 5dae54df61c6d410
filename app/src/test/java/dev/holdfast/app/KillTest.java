package dev.holdfast.app;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.session.archive.Archive;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills a real {@code holdfast run} between a delivery and its result. */
@Tag("long")
class KillTest {
  private static final int CONVERSATIONS = 12;
  private static final int TURNS = 3;
  private static final int CALLS = CONVERSATIONS * TURNS * 2;

  @TempDir Path folder;

  private final List<String> keys = new CopyOnWriteArrayList<>();
  private final AtomicReference<Process> victim = new AtomicReference<>();
  private volatile int fatalDelivery;
  private HttpServer receiver;
  private String input;
  private Object[] run;

  @BeforeEach
  void startReceiver() throws IOException {
    receiver = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    receiver.createContext(
        "/",
        exchange -> {
          try (exchange) {
            keys.add(exchange.getRequestHeaders().getFirst("Idempotency-Key"));
            if (keys.size() == fatalDelivery) {
              victim.get().destroyForcibly().onExit().join();
            }
            exchange.sendResponseHeaders(204, -1);
          }
        });
    receiver.start();
    input =
        IntStream.range(0, CONVERSATIONS)
            .mapToObj(i -> Cli.conversation("c" + i, TURNS))
            .collect(Collectors.joining("\n"));
    run =
        new Object[] {
          "run",
          Files.writeString(folder.resolve("in.jsonl"), input),
          "--store",
          store(),
          "--concurrency",
          4,
          "--tool-url",
          "http://localhost:" + receiver.getAddress().getPort() + "/"
        };
  }

  @AfterEach
  void stopReceiver() {
    receiver.stop(0);
  }

  private Path store() {
    return folder.resolve("store");
  }

  private Object[] runWith(String policy) {
    return Stream.concat(Stream.of(run), Stream.of("--in-doubt", policy)).toArray();
  }

  /** Returns the keys whose intents are stored without a result. */
  private Set<String> killAtDelivery(int number, String policy) throws Exception {
    fatalDelivery = number;
    victim.set(
        Cli.process(runWith(policy))
            .inheritIO()
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectInput(ProcessBuilder.Redirect.PIPE)
            .start());
    assertThat(victim.get().waitFor()).isEqualTo(137);
    Set<String> inFlight = new HashSet<>();
    try (Store store = Store.open(StoreSettings.at(StoreLocation.of(store())), Access.READ)) {
      Archive archive = new Archive(store);
      archive.forEach(
          null,
          "",
          session ->
              archive
                  .stateAt(session.id(), Long.MAX_VALUE)
                  .pending()
                  .forEach(call -> inFlight.add(call.key())));
    }
    assertThat(inFlight).contains(keys.get(number - 1));
    return inFlight;
  }

  private void assertWholeExport() {
    assertThat(Cli.run("export", "--store", store()).json())
        .containsExactlyInAnyOrderElementsOf(input.lines().map(Cli::parse).toList());
    assertThat(Cli.run("verify", "--store", store()).status()).isZero();
  }

  @Test
  void withRetryOnlyWhatWasInFlightArrivesTwiceAndUnderItsOwnKey() throws Exception {
    Set<String> inFlight = new HashSet<>(killAtDelivery(20, "retry"));
    inFlight.addAll(killAtDelivery(50, "retry"));
    assertThat(Cli.run(runWith("retry")).status()).isZero();
    assertThat(Set.copyOf(keys)).hasSize(CALLS);
    assertThat(keys.stream().filter(key -> Collections.frequency(keys, key) > 1))
        .isNotEmpty()
        .isSubsetOf(inFlight);
    assertWholeExport();
  }

  @Test
  void byDefaultThoseSessionsParkAndNoKeyArrivesTwice() throws Exception {
    Set<String> inFlight = killAtDelivery(20, "park");
    Cli.Run parked = Cli.run(runWith("park"));
    assertThat(parked.status()).isOne();
    assertThat(parked.err().lines())
        .hasSameSizeAs(inFlight)
        .allMatch(line -> line.contains("is in doubt"));
    assertThat(Cli.run("export", "--store", store()).status()).isOne();
    for (JsonNode session :
        Cli.run("sessions", "--status", "in-doubt", "--json", "--store", store()).json()) {
      String id = session.get("id").asText();
      String key =
          Cli.run("show", id, "--json", "--store", store())
              .json()
              .get(0)
              .at("/pending/0/key")
              .asText();
      assertThat(
              Cli.run("resolve", id, keys.contains(key) ? "--done" : "--retry", "--store", store())
                  .status())
          .isZero();
    }
    assertThat(Cli.run(runWith("park")).status()).isZero();
    assertThat(keys).hasSize(CALLS).doesNotHaveDuplicates();
    assertWholeExport();
  }
}
