package dev.holdfast.session;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.persistence.Store;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.typed.Cluster;

/**
 * Tells a probe whether a node can take requests. Its callers share one query, so no number of them
 * can use up the connections.
 */
public final class Readiness {
  private static final long STORE_SECONDS = 3;

  private final ActorSystem<?> system;
  private CompletableFuture<Boolean> check = completedFuture(false);

  public Readiness(ActorSystem<?> system) {
    this.system = system;
  }

  /** Why it cannot; empty if it can. It completes within three seconds. */
  public CompletionStage<Optional<String>> trouble() {
    if (!Cluster.get(system).selfMember().status().equals(MemberStatus.up())) {
      return completedFuture(Optional.of("not a member of its cluster"));
    }
    return storeAnswers()
        .completeOnTimeout(false, STORE_SECONDS, TimeUnit.SECONDS)
        .thenApply(up -> up ? Optional.empty() : Optional.of("the store does not answer"));
  }

  private synchronized CompletableFuture<Boolean> storeAnswers() {
    if (check.isDone()) {
      check =
          Holdfast.get(system)
              .operations()
              .withStore(Store::health)
              .handle((_, failure) -> failure == null)
              .toCompletableFuture();
    }
    return check.copy();
  }
}
