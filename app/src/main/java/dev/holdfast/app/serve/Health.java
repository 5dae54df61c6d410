package dev.holdfast.app.serve;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.persistence.Store;
import dev.holdfast.session.EmbeddedHoldfast;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.cluster.MemberStatus;
import org.apache.pekko.cluster.typed.Cluster;
import org.apache.pekko.http.javadsl.model.StatusCodes;
import org.apache.pekko.http.javadsl.server.AllDirectives;
import org.apache.pekko.http.javadsl.server.PathMatchers;
import org.apache.pekko.http.javadsl.server.Route;

/** The probes. They need no token, so they tell nothing but up or down. */
final class Health extends AllDirectives {
  private static final long STORE_SECONDS = 3;

  private final EmbeddedHoldfast node;
  private CompletableFuture<Boolean> check = completedFuture(false);

  Health(EmbeddedHoldfast node) {
    this.node = node;
  }

  Route route() {
    return concat(
        path(PathMatchers.segment("health").slash("live"), () -> get(() -> complete("live\n"))),
        path(PathMatchers.segment("health").slash("ready"), () -> get(this::readiness)));
  }

  private Route readiness() {
    if (!Cluster.get(node.system()).selfMember().status().equals(MemberStatus.up())) {
      return complete(StatusCodes.SERVICE_UNAVAILABLE, "not a member of its cluster\n");
    }
    return onSuccess(
        storeAnswers().completeOnTimeout(false, STORE_SECONDS, TimeUnit.SECONDS),
        up ->
            up
                ? complete("ready\n")
                : complete(StatusCodes.SERVICE_UNAVAILABLE, "the store does not answer\n"));
  }

  /** Callers share one query, so no number of them can use up the connections. */
  private synchronized CompletableFuture<Boolean> storeAnswers() {
    if (check.isDone()) {
      check =
          node.holdfast()
              .operations()
              .withStore(Store::health)
              .handle((health, failure) -> failure == null)
              .toCompletableFuture();
    }
    return check.copy();
  }
}
