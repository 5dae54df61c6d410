package dev.holdfast.app.serve;

import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Readiness;
import org.apache.pekko.http.javadsl.model.StatusCodes;
import org.apache.pekko.http.javadsl.server.AllDirectives;
import org.apache.pekko.http.javadsl.server.PathMatchers;
import org.apache.pekko.http.javadsl.server.Route;

/** The probes. They need no token, so they tell nothing but up or down. */
final class Health extends AllDirectives {
  private final Readiness readiness;

  Health(EmbeddedHoldfast node) {
    readiness = new Readiness(node.system());
  }

  Route route() {
    return concat(
        path(PathMatchers.segment("health").slash("live"), () -> get(() -> complete("live\n"))),
        path(PathMatchers.segment("health").slash("ready"), () -> get(this::readiness)));
  }

  private Route readiness() {
    return onSuccess(
        readiness.trouble(),
        trouble ->
            trouble.isPresent()
                ? complete(StatusCodes.SERVICE_UNAVAILABLE, trouble.get() + "\n")
                : complete("ready\n"));
  }
}
