package dev.holdfast.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.persistence.testing.TestNode;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Streams that are written without pause, in pairs of events, and that recover after each failure.
 * As a process, it prints what it hears.
 */
final class Writers implements AutoCloseable {
  static final String URL = "HOLDFAST_TEST_STORE";
  private static final int STREAMS = 4;

  private final AtomicBoolean stopped = new AtomicBoolean();
  private final List<CompletableFuture<Void>> threads;

  /** What the writers were told, as lines "stored ID NUMBER" and "failed CAUSE". */
  static final class History implements Consumer<String> {
    final Map<String, Long> acknowledged = new ConcurrentHashMap<>();
    final Set<String> failures = ConcurrentHashMap.newKeySet();

    @Override
    public void accept(String line) {
      String[] words = line.split(" ", -1);
      if (words[0].equals("stored")) {
        acknowledged.put(words[1], Long.parseLong(words[2]));
      } else if (words[0].equals("failed")) {
        failures.add(line);
      }
    }

    /** Waits until every stream has had more writes acknowledged. */
    void awaitProgress() {
      Map<String, Long> before = Map.copyOf(acknowledged);
      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(() ->
              assertThat(acknowledged)
                  .as("after %s", failures)
                  .hasSize(STREAMS)
                  .allSatisfy((id, last) ->
                      assertThat(last).isGreaterThan(before.getOrDefault(id, 0L) + 20)));
    }

    void awaitFailure() {
      await().atMost(Duration.ofMinutes(1)).until(() -> !failures.isEmpty());
    }

    /** Nothing lost, nothing twice, no half of a pair, nothing quarantined. */
    void assertAllIsIn(TestNode node) {
      assertThat(acknowledged).hasSize(STREAMS);
      acknowledged.forEach((id, last) -> {
        TestNode.Replayed replayed = node.replay(id);
        assertThat(replayed.highest()).isEven().isGreaterThanOrEqualTo(last);
        assertThat(replayed.payloads())
            .isEqualTo(
                LongStream.rangeClosed(1, replayed.highest()).mapToObj(n -> "e" + n).toList());
      });
      assertThat(node.store().quarantined("", 1)).isEmpty();
      node.assertVerifies();
    }
  }

  Writers(TestNode node, Consumer<String> history) {
    threads =
        IntStream.range(0, STREAMS)
            .mapToObj(i ->
                CompletableFuture.runAsync(
                    () -> write(node, "stream-" + i, history), task -> new Thread(task).start()))
            .toList();
  }

  public static void main(String[] arguments) throws IOException {
    try (TestNode node =
        TestNode.on(TestDatabase.at(System.getenv(URL)), "holdfast.store.write-timeout = 300ms")) {
      Writers writers = new Writers(node, System.out::println);
      // Ends with its parent.
      System.in.transferTo(OutputStream.nullOutputStream());
      writers.close();
    }
  }

  private void write(TestNode node, String id, Consumer<String> history) {
    while (!stopped.get()) {
      try {
        for (long last = node.replay(id, 1, Long.MAX_VALUE, 0).highest();
            !stopped.get();
            last += 2) {
          node.write(id, last + 1, last + 2);
          history.accept("stored " + id + " " + (last + 2));
        }
      } catch (CompletionException e) {
        history.accept("failed " + e.getCause());
      }
    }
  }

  @Override
  public void close() {
    stopped.set(true);
    threads.forEach(CompletableFuture::join);
  }
}
