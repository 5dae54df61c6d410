package dev.holdfast.operator;

import com.typesafe.config.Config;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.api.Api;
import dev.holdfast.operator.internal.api.OpenAgent;
import dev.holdfast.operator.internal.console.Console;
import dev.holdfast.operator.internal.console.FailedTurns;
import dev.holdfast.operator.internal.http.Credentials;
import dev.holdfast.operator.internal.http.Problem;
import dev.holdfast.operator.internal.http.RequestReader;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.JsonValues;
import dev.holdfast.session.Sessions;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.server.Directives;
import org.apache.pekko.http.javadsl.server.Route;

/** The API and the console of one node. Both work under any path prefix. */
public final class OperatorRoutes {
  private final Credentials credentials;
  private final JsonValues values;
  private final Route api;
  private final Route console;
  private final Map<String, OpenAgent<?>> agents = new ConcurrentHashMap<>();

  /**
   * Admits the administrator's token, and the named ones of {@code holdfast.http.tokens}.
   *
   * @param token whoever has it may read and erase every session. At least 16 characters
   */
  public OperatorRoutes(ActorSystem<?> system, String token) {
    this(
        system,
        Credentials.of(token, system.settings().config().getConfig("holdfast.http.tokens")));
  }

  /** Admits whoever the application identifies, and no token. */
  public OperatorRoutes(ActorSystem<?> system, Authenticator authenticator) {
    this(system, Credentials.of(authenticator));
  }

  private OperatorRoutes(ActorSystem<?> system, Credentials credentials) {
    this.credentials = credentials;
    this.values = Holdfast.get(system).values();
    LocalAdmin admin = LocalAdmin.on(Holdfast.get(system).operations(), () -> {});
    Config config = system.settings().config();
    Config settings = config.getConfig("holdfast.http");
    RequestReader intake = new RequestReader(system, admin, settings.getBytes("max-body-size"));
    // Each stream holds a connection, and a server with none left answers nobody.
    int streams =
        Math.min(
            settings.getInt("max-progress-streams"),
            config.getInt("pekko.http.server.max-connections") / 2);
    // Made once, because Pekko runs the code inside a directive again for each request.
    this.api =
        intake.route(
            "api",
            new Api(admin, credentials, agents, settings.getDuration("keep-alive"), streams));
    this.console =
        intake.route(
            "console",
            new Console(
                admin, credentials, new FailedTurns(system), settings.getDuration("sign-in")));
  }

  /**
   * Lets the API send turns and signals to an agent. Sessions can be read and operated on without
   * this.
   */
  public <I> OperatorRoutes acceptTurns(AgentDefinition<I, ?> agent, Sessions<I, ?> sessions) {
    agents.put(agent.name(), new OpenAgent<>(agent.requestType(), sessions, values));
    return this;
  }

  /** Everything below {@code api/}. */
  public Route api() {
    return api;
  }

  /** Everything below {@code console/}. */
  public Route console() {
    return console;
  }

  /** Keeps a route of your own for administrators. */
  public Route withToken(Supplier<Route> inner) {
    return withRole(Role.ADMINISTER, inner);
  }

  /** Keeps a route of your own, such as one for metrics, for those who have {@code role}. */
  public Route withRole(Role role, Supplier<Route> inner) {
    return Directives.extractRequest(request -> {
      try {
        credentials
            .identify(request)
            .orElseThrow(() -> credentials.refusal(request))
            .require(List.of(role));
      } catch (Problem refusal) {
        return Directives.complete(Api.failure(refusal));
      }
      return inner.get();
    });
  }
}
