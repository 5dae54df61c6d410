package dev.holdfast.persistence.internal.supervisor;

import dev.holdfast.persistence.StoreUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs each of its chores again and again, never two of one kind at once. It keeps no state that
 * matters: the work list is in the database, so a successor carries on where it died.
 */
@SuppressWarnings(
    "serial") // Pekko's function types are Serializable, but these lambdas stay local.
final class Supervisor {
  private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
  private static final Duration AFTER_FAILURE = Duration.ofSeconds(1);

  /** Blocking work that says how long to wait before its next run. */
  record Chore(String name, Supplier<Duration> work) {}

  sealed interface Message {}

  private record Due(Chore chore) implements Message {}

  private record Done(Chore chore, Duration pause) implements Message {}

  private Supervisor() {}

  static Behavior<Message> create(Supplier<List<Chore>> chores, Executor threads) {
    return Behaviors.setup(context ->
        Behaviors.withTimers(timers -> {
          LOG.info("This node now supervises the store");
          chores.get().forEach(chore -> context.getSelf().tell(new Due(chore)));
          return Behaviors.receive(Message.class)
              .onMessage(
                  Due.class,
                  due -> {
                    context.pipeToSelf(
                        CompletableFuture.supplyAsync(() -> run(due.chore), threads),
                        (pause, failure) ->
                            new Done(due.chore, pause == null ? AFTER_FAILURE : pause));
                    return Behaviors.same();
                  })
              .onMessage(
                  Done.class,
                  done -> {
                    if (done.pause.isZero()) {
                      context.getSelf().tell(new Due(done.chore));
                    } else {
                      timers.startSingleTimer(done.chore.name, new Due(done.chore), done.pause);
                    }
                    return Behaviors.same();
                  })
              .build();
        }));
  }

  private static Duration run(Chore chore) {
    try {
      return chore.work.get();
    } catch (StoreUnavailableException e) {
      LOG.debug("The {} waits for its database: {}", chore.name, e.getMessage());
    } catch (RuntimeException e) {
      LOG.warn("The {} failed, and will run again", chore.name, e);
    }
    return AFTER_FAILURE;
  }
}
