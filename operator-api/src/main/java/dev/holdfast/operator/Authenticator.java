package dev.holdfast.operator;

import java.util.Optional;
import org.apache.pekko.http.javadsl.model.HttpRequest;

/** The application's own way to tell who sent a request, in place of Holdfast's tokens. */
@FunctionalInterface
public interface Authenticator {
  /**
   * Empty refuses the request. It runs on Pekko's dispatcher, so it must not block: do slow checks
   * in a directive round the routes, and leave their result in an attribute of the request.
   */
  Optional<Operator> identify(HttpRequest request);
}
