package dev.holdfast.operator.internal.api;

import dev.holdfast.operator.Role;
import dev.holdfast.operator.internal.http.Exchange;
import dev.holdfast.operator.internal.http.Urls;
import dev.holdfast.session.SessionId;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.pekko.http.javadsl.model.HttpResponse;

/** One method on one path below {@code api}, for those who have one of {@code roles}. */
record Endpoint(
    List<Role> roles, String method, String path, Function<Exchange, HttpResponse> handler) {
  static final List<Role> CALL = List.of(Role.CALL);
  static final List<Role> VIEW = List.of(Role.VIEW);
  static final List<Role> CALL_OR_VIEW = List.of(Role.CALL, Role.VIEW);
  static final List<Role> APPROVE = List.of(Role.APPROVE);
  static final List<Role> OPERATE = List.of(Role.OPERATE);
  static final List<Role> ADMINISTER = List.of(Role.ADMINISTER);

  private static final String SESSION = "/sessions/{agent}/{name}";

  static Endpoint onSession(
      List<Role> roles,
      String method,
      String rest,
      BiFunction<Exchange, SessionId, HttpResponse> handler) {
    return new Endpoint(
        roles,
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
