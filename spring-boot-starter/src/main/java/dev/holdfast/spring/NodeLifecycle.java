package dev.holdfast.spring;

import com.typesafe.config.Config;
import dev.holdfast.operator.Authenticator;
import dev.holdfast.operator.OperatorRoutes;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Sessions;
import java.time.Duration;
import java.util.Optional;
import org.apache.pekko.http.javadsl.Http;
import org.apache.pekko.http.javadsl.server.Directives;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/**
 * Hosts the agents once all beans are ready, and lets their effects finish before any bean is
 * closed.
 */
final class NodeLifecycle implements SmartLifecycle {
  /** Below the web server's phases, so that requests in flight still get their replies. */
  private static final int PHASE = DEFAULT_PHASE - 4_096;

  private final EmbeddedHoldfast node;
  private final AgentBeans agents;
  private final Optional<Authenticator> authenticator;
  private volatile boolean running;

  NodeLifecycle(EmbeddedHoldfast node, AgentBeans agents, Optional<Authenticator> authenticator) {
    this.authenticator = authenticator;
    this.node = node;
    this.agents = agents;
  }

  @Override
  public void start() {
    if (node.system().getWhenTerminated().toCompletableFuture().isDone()) {
      throw new IllegalStateException("A Holdfast node that has stopped cannot start again");
    }
    try {
      hostAgents();
    } catch (RuntimeException e) {
      // Spring stops nothing that failed to start, and turns may have resumed already.
      node.close();
      throw e;
    }
    running = true;
  }

  private void hostAgents() {
    Config console = node.system().settings().config().getConfig("holdfast.console");
    OperatorRoutes routes =
        console.getBoolean("enabled")
            ? authenticator
                .map(own -> new OperatorRoutes(node.system(), own))
                .orElseGet(() -> new OperatorRoutes(node.system(), console.getString("token")))
            : null;
    agents.all().forEach(agent -> host(agent, routes));
    if (routes != null) {
      Http.get(node.system())
          .newServerAt(console.getString("host"), console.getInt("port"))
          .bind(Directives.concat(routes.api(), routes.console()))
          .toCompletableFuture()
          .join()
          .addToCoordinatedShutdown(Duration.ofSeconds(1), node.system());
    }
  }

  private <I, O> void host(AgentDefinition<I, O> agent, @Nullable OperatorRoutes routes) {
    Sessions<I, O> sessions = node.holdfast().register(agent);
    if (routes != null) {
      routes.acceptTurns(agent, sessions);
    }
  }

  @Override
  public void stop() {
    running = false;
    node.close();
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }

  /** Spring 7 asks this before it pauses a test's context. */
  public boolean isPauseable() {
    return false;
  }
}
