package dev.holdfast.faults.storage;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.typed.SupervisorStrategy;
import org.apache.pekko.persistence.typed.PersistenceId;
import org.apache.pekko.persistence.typed.RecoveryCompleted;
import org.apache.pekko.persistence.typed.RecoveryFailed;
import org.apache.pekko.persistence.typed.javadsl.CommandHandler;
import org.apache.pekko.persistence.typed.javadsl.EventHandler;
import org.apache.pekko.persistence.typed.javadsl.EventSourcedBehavior;
import org.apache.pekko.persistence.typed.javadsl.RetentionCriteria;
import org.apache.pekko.persistence.typed.javadsl.SignalHandler;

/**
 * An ordinary persistent actor, which knows nothing of Holdfast. Its events are amounts, and its
 * state is their sum.
 */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class Account extends EventSourcedBehavior<Account.Deposit, Long, Long> {
  record Deposit(long amount, CompletableFuture<Long> balance) {}

  /** What an account does beyond storing its events. */
  enum Habit {
    NONE,
    SNAPSHOTS,
    SNAPSHOTS_AND_DELETES,
    RESTARTS
  }

  private static final int SNAPSHOT_EVERY = 4;

  private final Habit habit;
  private final CompletableFuture<Long> recovered;

  /** {@code recovered} fails with the first recovery that does. */
  Account(String id, Habit habit, CompletableFuture<Long> recovered) {
    super(
        PersistenceId.ofUniqueId(id),
        habit == Habit.RESTARTS
            ? Optional.of(
                SupervisorStrategy.restartWithBackoff(
                    Duration.ofMillis(20), Duration.ofMillis(100), 0))
            : Optional.empty());
    this.habit = habit;
    this.recovered = recovered;
  }

  @Override
  public Long emptyState() {
    return 0L;
  }

  @Override
  public CommandHandler<Deposit, Long, Long> commandHandler() {
    return (balance, deposit) ->
        Effect().persist(deposit.amount).thenRun((Long now) -> deposit.balance.complete(now));
  }

  @Override
  public EventHandler<Long, Long> eventHandler() {
    return Long::sum;
  }

  @Override
  public RetentionCriteria retentionCriteria() {
    return switch (habit) {
      case SNAPSHOTS -> RetentionCriteria.snapshotEvery(SNAPSHOT_EVERY, 100);
      case SNAPSHOTS_AND_DELETES ->
          RetentionCriteria.snapshotEvery(SNAPSHOT_EVERY, 1).withDeleteEventsOnSnapshot();
      case NONE, RESTARTS -> RetentionCriteria.disabled();
    };
  }

  @Override
  public SignalHandler<Long> signalHandler() {
    return newSignalHandlerBuilder()
        .onSignal(RecoveryCompleted.instance(), recovered::complete)
        .onSignal(
            RecoveryFailed.class,
            (balance, failed) -> recovered.completeExceptionally(failed.getFailure()))
        .build();
  }
}
