package dev.holdfast.operator;

import com.typesafe.config.Config;
import dev.holdfast.operator.admin.LocalAdmin;
import dev.holdfast.operator.internal.api.Api;
import dev.holdfast.operator.internal.api.OpenAgent;
import dev.holdfast.operator.internal.console.Console;
import dev.holdfast.operator.internal.http.RequestReader;
import dev.holdfast.operator.internal.http.Token;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.JsonValues;
import dev.holdfast.session.Sessions;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.server.Directives;
import org.apache.pekko.http.javadsl.server.Route;

/** The API and the console of one node. Both ask for the token, and work under any path prefix. */
public final class OperatorRoutes {

  private final Token token;
  private final JsonValues values;
  private final Route api;
  private final Route console;
  private final Map<String, OpenAgent<?>> agents = new ConcurrentHashMap<>();

  /**
   * @param token whoever has it may read and erase every session. At least 16 characters
   */
  public OperatorRoutes(ActorSystem<?> system, String token) {

    this.token = new Token(token);
    this.values = Holdfast.get(system).values();
    LocalAdmin admin = LocalAdmin.on(Holdfast.get(system).operations(), () -> {});
    Config settings = system.settings().config().getConfig("holdfast.http");
    RequestReader intake = new RequestReader(system, admin, settings.getBytes("max-body-size"));
    // Made once, because Pekko runs the code inside a directive again for each request.
    this.api =
        intake.route("api", new Api(admin, this.token, agents, settings.getDuration("keep-alive")));
    this.console =
        intake.route("console", new Console(admin, this.token, settings.getDuration("sign-in")));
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

  /** Puts a route of your own, such as one for metrics, behind the same bearer token. */
  public Route withToken(Supplier<Route> inner) {
    return Directives.extractRequest(request ->
        token.isCarriedBy(request)
            ? inner.get()
            : Directives.complete(Api.failure(Token.refusal(request))));
  }
}
