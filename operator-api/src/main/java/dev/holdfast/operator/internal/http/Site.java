package dev.holdfast.operator.internal.http;

import java.util.Optional;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** The API or the console. */
public interface Site {
  /** Empty for a stranger, of whose body only a little is kept. */
  Optional<Identity> identify(HttpRequest request);

  /** May block. */
  HttpResponse answer(Exchange exchange);

  HttpResponse explain(Problem problem);
}
