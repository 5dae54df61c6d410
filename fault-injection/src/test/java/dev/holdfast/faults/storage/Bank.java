package dev.holdfast.faults.storage;

import static org.awaitility.Awaitility.await;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.guard.receipt.Receipt;
import dev.holdfast.persistence.HoldfastPlugin;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoredReceipt;
import dev.holdfast.persistence.testing.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.pattern.Patterns;

/** An actor system of {@link Account}s, on whichever plugin its configuration selects. */
final class Bank implements AutoCloseable {
  static final Duration TIME_LIMIT = Duration.ofMinutes(2);

  /** The production supervisor and scrubber, with next to no rest. */
  static final String EAGER =
      """
      holdfast.scrubber { pause = 20ms, records-per-second = 1000000 }
      holdfast.repair.poll-interval = 20ms
      holdfast.mirror.compare-interval = 100ms
      """;

  static final String UNSUPERVISED = "holdfast.repair.enabled = off";

  final ActorSystem system;

  /** A running account. */
  record Handle(ActorRef<Account.Deposit> actor, CompletableFuture<Long> recovered) {
    CompletableFuture<Long> deposit(long amount) {
      CompletableFuture<Long> balance = new CompletableFuture<>();
      actor.tell(new Account.Deposit(amount, balance));
      return balance.orTimeout(TIME_LIMIT.toSeconds(), TimeUnit.SECONDS);
    }

    void stop() {
      Patterns.gracefulStop(Adapter.toClassic(actor), TIME_LIMIT).toCompletableFuture().join();
    }
  }

  Bank(Config plugin, String settings) {
    system =
        ActorSystem.create(
            "bank",
            ConfigFactory.load(
                ConfigFactory.parseString(
                        "pekko { loglevel = OFF, stdout-loglevel = OFF }\n" + settings)
                    .withFallback(plugin)));
  }

  static Config mirrored(TestDatabase database, TestDatabase mirror) {
    return ConfigFactory.parseMap(Map.of("holdfast.mirror.url", mirror.url()))
        .withFallback(database.config());
  }

  Store store() {
    return HoldfastPlugin.get(system).store();
  }

  Handle start(String id, Account.Habit habit) {
    CompletableFuture<Long> recovered = new CompletableFuture<>();
    return new Handle(
        Adapter.spawnAnonymous(system, new Account(id, habit, recovered)),
        recovered.orTimeout(TIME_LIMIT.toSeconds(), TimeUnit.SECONDS));
  }

  /** Makes the deposits, stops the account, and gives its balance. */
  long deposit(String id, Account.Habit habit, long... amounts) {
    Handle account = start(id, habit);
    long balance = account.recovered.join();
    for (long amount : amounts) {
      balance = account.deposit(amount).join();
    }
    account.stop();
    return balance;
  }

  long balance(String id) {
    return deposit(id, Account.Habit.NONE);
  }

  List<Receipt> receipts(String id) {
    return store().receipts(id, Long.MAX_VALUE, 10_000).stream()
        .map(StoredReceipt::receipt)
        .toList();
  }

  static void eventually(org.awaitility.core.ThrowingRunnable assertion) {
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(20))
        .untilAsserted(assertion);
  }

  @Override
  public void close() {
    system.terminate();
    system.getWhenTerminated().toCompletableFuture().join();
  }
}
