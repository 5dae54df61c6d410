package dev.holdfast.operator.internal.http;

import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** The API or the console. */
public interface Site {
  /** Whether the request comes from an operator. Only then is a large body kept. */
  boolean trusts(HttpRequest request);

  /** May block. */
  HttpResponse answer(Exchange exchange);

  HttpResponse explain(Problem problem);
}
