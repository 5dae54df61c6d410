package dev.holdfast.operator.internal.api;

import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionId;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** One method on one path below {@code api}. */
record Endpoint(String method, String path, Function<Exchange, HttpResponse> handler) {
  private static final String SESSION = "/sessions/{agent}/{name}";

  static Endpoint onSession(
      String method, String rest, BiFunction<Exchange, SessionId, HttpResponse> handler) {
    return new Endpoint(
        method,
        SESSION + rest,
        exchange -> {
          String[] segments = exchange.path().split("/", -1);
          return handler.apply(
              exchange,
              new SessionId(Urls.fromSegment(segments[2]), Urls.fromSegment(segments[3])));
        });
  }

  boolean isAt(String asked) {
    String[] own = path.split("/", -1);
    String[] other = asked.split("/", -1);
    return own.length == other.length
        && IntStream.range(0, own.length)
            .allMatch(i -> own[i].startsWith("{") || own[i].equals(other[i]));
  }
}
