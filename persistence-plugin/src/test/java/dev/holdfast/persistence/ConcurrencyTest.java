package dev.holdfast.persistence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.persistence.testing.TestNode;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.apache.pekko.actor.ActorRef;
import org.apache.pekko.actor.Props;
import org.apache.pekko.persistence.AbstractPersistentActor;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

// Pekko's lambdas stay local, and the writers run for as long as their block does.
@SuppressWarnings({"serial", "try"})
class ConcurrencyTest {
  @TempDir Path folder;

  private final AtomicReference<Callable<?>> afterCommit = new AtomicReference<>();

  @OnEachBackend
  @Tag("long")
  void tenThousandWritersAreAllServed(Backend backend) {
    try (TestNode node = TestNode.on(backend.create(folder))) {
      List<Notebook.Handle> notebooks =
          IntStream.range(0, 10_000).mapToObj(i -> Notebook.open(node, "n" + i)).toList();
      notebooks.stream().map(Notebook.Handle::add).toList().forEach(CompletableFuture::join);

      assertThat(notebooks.stream().map(notebook -> notebook.countTo(2)).toList())
          .allMatch(state -> state.join().equals("1;2;"));

      assertThat(node.assertVerifies().events()).isEqualTo(20_000);
    }
  }

  @OnEachBackend
  void aSecondWriterIsRefusedAndDisturbsNoOtherStream(Backend backend) {
    TestDatabase database = backend.create(folder);
    Writers.History others = new Writers.History();
    try (TestNode first = TestNode.on(database);
        TestNode second = TestNode.on(database)) {
      List<String> winners = new ArrayList<>();
      try (Writers _ = new Writers(first, others)) {
        others.awaitProgress();
        for (long n = 1; n <= 20; n++) {
          Map<String, CompletableFuture<?>> race =
              Map.of(
                  "first", first.write(List.of(List.of(TestNode.event("contested", n, "first")))),
                  "second",
                      second.write(List.of(List.of(TestNode.event("contested", n, "second")))));
          race.forEach((name, write) -> {
            Throwable failure = write.handle((stored, e) -> e).join();
            if (failure == null) {
              winners.add(name);
            } else {
              assertThat(failure).hasCauseInstanceOf(StreamConflictException.class);
            }
          });
          assertThat(winners).hasSize((int) n);
        }
      }
      assertThat(second.replay("contested").payloads()).isEqualTo(winners);
      assertThat(others.failures).isEmpty();
      others.assertAllIsIn(second);
    }
  }

  @OnEachBackend
  void aWriterMayFollowEventsThatAnotherNodeStoredSinceThisNodeLastLooked(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (TestNode first = TestNode.on(database);
        TestNode second = TestNode.on(database)) {
      Notebook.open(first, "moved").add("a").join();
      Notebook.open(second, "moved").add("b").join();

      assertThat(Notebook.open(first, "moved").add("c").join()).isEqualTo("abc");
    }
  }

  @OnEachBackend
  void aCommitWhoseAnswerIsLostIsAcknowledgedAndStoredOnce(Backend backend) {
    TestDatabase database = backend.create(folder);
    try (HikariDataSource pool = pool(database);
        TestNode node = new TestNode(database.config(), StoreSetup.dataSource(pool))) {
      Writers.History history = new Writers.History();
      try (Writers _ = new Writers(node, history)) {
        for (int loss = 0; loss < 3; loss++) {
          history.awaitProgress();
          afterCommit.set(() -> {
            throw new SQLException("The connection was reset", "08006");
          });
          await().until(() -> afterCommit.get() == null);
        }
        history.awaitProgress();
      }
      assertThat(history.failures).isEmpty();
      history.assertAllIsIn(node);
    }
  }

  @Test
  void writesBeyondTheQueueFailAtOnceAndAreNotStored() throws InterruptedException {
    TestDatabase database = Backend.H2.create(folder);
    Config config =
        ConfigFactory.parseString("holdfast.store.max-waiting-writes = 1")
            .withFallback(database.config());
    try (HikariDataSource pool = pool(database);
        TestNode node = new TestNode(config, StoreSetup.dataSource(pool))) {
      node.write("a", 1, 1);
      CountDownLatch stalled = new CountDownLatch(1);
      CompletableFuture<Boolean> resume = new CompletableFuture<>();
      afterCommit.set(() -> {
        stalled.countDown();
        return resume.get();
      });
      CompletableFuture<?> running = node.write(List.of(TestNode.events("a", 2, 2)));
      stalled.await();
      CompletableFuture<?> waiting = node.write(List.of(TestNode.events("b", 1, 1)));

      assertThatThrownBy(() -> node.write("c", 1, 1)).hasMessageContaining("overloaded");

      resume.complete(true);
      CompletableFuture.allOf(running, waiting).join();
      assertThat(node.store().streams("", 10)).extracting(StreamInfo::id).containsExactly("a", "b");
    }
  }

  @Test
  void aReplayRunsOnlyALittleAheadOfItsActor() {
    try (TestNode node = TestNode.on(Backend.H2.create(folder))) {
      int events = 40;
      for (int n = 1; n <= events; n++) {
        node.write(TestNode.event("long", n, new byte[1 << 20]));
      }
      CompletableFuture<Boolean> resume = new CompletableFuture<>();
      AtomicInteger recovered = new AtomicInteger();
      ActorRef slow =
          node.system()
              .actorOf(
                  Props.create(
                      AbstractPersistentActor.class,
                      () ->
                          new AbstractPersistentActor() {
                            @Override
                            public String persistenceId() {
                              return "long";
                            }

                            @Override
                            public Receive createReceive() {
                              return emptyBehavior();
                            }

                            @Override
                            public Receive createReceiveRecover() {
                              return receiveBuilder()
                                  .match(
                                      byte[].class,
                                      event -> {
                                        resume.join();
                                        recovered.incrementAndGet();
                                      })
                                  .build();
                            }
                          }));

      try {
        await().until(ConcurrencyTest::aReplayWaits);
        assertThat(((org.apache.pekko.actor.ActorRefWithCell) slow).underlying().numberOfMessages())
            .isBetween(1, events / 3);
      } finally {
        resume.complete(true);
      }
      await().until(() -> recovered.get() == events);
    }
  }

  private static boolean aReplayWaits() {
    return Thread.getAllStackTraces().values().stream()
        .map(Arrays::toString)
        .anyMatch(stack ->
            stack.contains("ReplayFlow.accept") && stack.contains("CompletableFuture.waitingGet"));
  }

  /** A pool that runs {@link #afterCommit}, once, after the next commit that stored something. */
  private HikariDataSource pool(TestDatabase database) {
    HikariDataSource pool =
        new HikariDataSource() {
          @Override
          public Connection getConnection() throws SQLException {
            Connection real = super.getConnection();
            return (Connection)
                Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {Connection.class},
                    (proxy, method, arguments) -> {
                      try {
                        Object result = method.invoke(real, arguments);
                        Callable<?> hook =
                            method.getName().equals("commit") ? afterCommit.getAndSet(null) : null;
                        return hook == null ? result : hook.call();
                      } catch (InvocationTargetException e) {
                        throw e.getCause();
                      }
                    });
          }
        };
    pool.setJdbcUrl(database.url());
    return pool;
  }
}
