package dev.holdfast.session;

import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.testing.Backend;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.MDC;
import org.slf4j.helpers.BasicMDCAdapter;

/** On a quiet PostgreSQL node a turn's thread makes its own commits. Its code must not notice. */
class LentThreadTest {
  private static TestNode node;

  @BeforeAll
  static void start(@TempDir Path folder) {
    org.junit.jupiter.api.Assumptions.assumeTrue(Backend.available().contains(Backend.POSTGRESQL));
    node = new TestNode(Backend.POSTGRESQL.create(folder));
  }

  @AfterAll
  static void stop() {
    if (node != null) {
      node.close();
    }
  }

  @Test
  @org.junit.jupiter.api.condition.EnabledForJreRange(
      maxVersion = 20,
      disabledReason = "Virtual threads are not lent")
  void theThreadThatWaitsForAnIntentCommitsIt() {
    AtomicReference<Thread> running = new AtomicReference<>(Thread.currentThread());
    AtomicBoolean seen = new AtomicBoolean();
    Session<String, String> session =
        node.session(
            "own-commit",
            (turn, request) -> {
              running.set(Thread.currentThread());
              while (!seen.get()) {
                pay(turn);
              }
              return "done";
            });
    CompletionStage<String> reply = session.ask("r1", "");
    try {
      TestNode.eventually(
          () ->
              Stream.of(running.get().getStackTrace())
                  .anyMatch(frame -> frame.getClassName().startsWith("org.postgresql.")));
    } finally {
      seen.set(true);
    }
    assertThat(get(reply)).isEqualTo("done");
  }

  @Test
  void theLoggingContextOutlastsEffects() throws ReflectiveOperationException {
    // The tests' logger keeps no context, and SLF4J has no public way to give it one.
    Object usual = MDC.getMDCAdapter();
    Field adapter = MDC.class.getDeclaredField("MDC_ADAPTER");
    adapter.setAccessible(true);
    adapter.set(null, new BasicMDCAdapter());
    try {
      Session<String, String> session =
          node.session(
              "logging",
              (turn, request) -> {
                MDC.clear();
                MDC.put("customer", "17");
                IntStream.range(0, 50).forEach(call -> pay(turn));
                return String.valueOf(MDC.getCopyOfContextMap());
              });
      assertThat(get(session.ask("r1", ""))).isEqualTo("{customer=17}");
    } finally {
      adapter.set(null, usual);
    }
  }

  @Test
  void anInterruptStaysWithItsThreadAndRepeatsNoEffect() {
    List<String> keys = new CopyOnWriteArrayList<>();
    SplittableRandom random = new SplittableRandom(7);
    Session<String, String> session =
        node.session(
            "interrupted",
            (turn, request) -> {
              Thread self = Thread.currentThread();
              int kept = 0;
              for (int call = 0; call < 200; call++) {
                // Before, during or after the commit.
                long delay = random.nextLong(600_000);
                CompletableFuture<Void> sent =
                    CompletableFuture.runAsync(
                        () -> {
                          LockSupport.parkNanos(delay);
                          self.interrupt();
                        });
                turn.effect("pay", call, Boolean.class, (input, key) -> keys.add(key));
                sent.join();
                kept += Thread.interrupted() ? 1 : 0;
              }
              return kept + " kept";
            });
    assertThat(get(session.ask("r1", ""))).isEqualTo("200 kept");
    assertThat(keys).hasSize(200).doesNotHaveDuplicates();
    assertThat(node.store().verify(session.id().streamId())).isEmpty();
  }

  private static void pay(Turn turn) {
    turn.effect("pay", "", String.class, (input, key) -> "paid");
  }
}
