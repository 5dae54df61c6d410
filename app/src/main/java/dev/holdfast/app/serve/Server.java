package dev.holdfast.app.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.operator.OperatorRoutes;
import dev.holdfast.operator.Role;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.metrics.SessionMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.pekko.actor.CoordinatedShutdown;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.Http;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpResponse;
import org.apache.pekko.http.javadsl.model.StatusCodes;
import org.apache.pekko.http.javadsl.model.Uri;
import org.apache.pekko.http.javadsl.server.AllDirectives;
import org.apache.pekko.http.javadsl.server.Route;

/** Sessions, the chat agent if one is configured, and HTTP in front of them. */
public final class Server extends AllDirectives implements AutoCloseable {
  /** The name of the agent that the configuration describes. */
  public static final String AGENT = "chat";

  /** Progress streams never end by themselves. */
  private static final Duration LAST_REQUESTS = Duration.ofSeconds(1);

  /** Room for probes and turns beside all the progress streams. Pekko's default is 1,024. */
  private static final Config CONNECTIONS =
      ConfigFactory.parseString("pekko.http.server.max-connections = 8192");

  private final EmbeddedHoldfast node;
  private final InetSocketAddress address;

  private Server(EmbeddedHoldfast node, Optional<ChatAgent> chat, String token) {
    this.node = node;
    ActorSystem<Void> system = node.system();
    Config settings = system.settings().config().getConfig("holdfast.serve");
    PrometheusMeterRegistry metrics = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    List.of(
            new SessionMetrics(system, settings.getDuration("metrics-interval")),
            new JvmMemoryMetrics(),
            new JvmThreadMetrics())
        .forEach(binder -> binder.bindTo(metrics));
    OperatorRoutes operator = new OperatorRoutes(system, token);
    chat.ifPresent(agent -> {
      AgentDefinition<String, String> definition =
          AgentDefinition.of(AGENT, String.class, String.class, agent.loop());
      operator.acceptTurns(definition, node.holdfast().register(definition));
    });
    address =
        listen(
            settings.getString("host"),
            settings.getInt("port"),
            concat(
                new Health(node).route(),
                operator.api(),
                operator.console(),
                path(
                    "metrics",
                    () ->
                        operator.withRole(
                            Role.VIEW,
                            () ->
                                get(() ->
                                    complete(
                                        HttpResponse.create()
                                            .withEntity(
                                                ContentTypes.parse(
                                                    "text/plain; version=0.0.4; charset=utf-8"),
                                                metrics.scrape().getBytes(UTF_8)))))),
                pathSingleSlash(() -> redirect(Uri.create("console/"), StatusCodes.SEE_OTHER))));
  }

  public static Server start(Config config, String token) {
    Optional<ChatAgent> chat =
        ChatAgent.from(ConfigFactory.load(config).getConfig("holdfast.chat"));
    EmbeddedHoldfast node = null;
    try {
      node = EmbeddedHoldfast.start(config.withFallback(CONNECTIONS));
      // Only now have the effects in flight finished.
      CoordinatedShutdown.get(node.system())
          .addTask(
              CoordinatedShutdown.PhaseBeforeActorSystemTerminate(),
              "holdfast-tools",
              () ->
                  CompletableFuture.supplyAsync(() -> {
                    chat.ifPresent(ChatAgent::close);
                    return org.apache.pekko.Done.done();
                  }));
      return new Server(node, chat, token);
    } catch (RuntimeException e) {
      if (node != null) {
        node.close();
      }
      chat.ifPresent(ChatAgent::close);
      throw e;
    }
  }

  private InetSocketAddress listen(String host, int port, Route routes) {
    if (port < 0 || port > 65_535) {
      throw new IllegalArgumentException("A port is 0 to 65535");
    }
    try {
      return Http.get(node.system())
          .newServerAt(host, port)
          .bind(routes)
          .toCompletableFuture()
          .join()
          .addToCoordinatedShutdown(LAST_REQUESTS, node.system())
          .localAddress();
    } catch (CompletionException e) {
      throw new IllegalArgumentException(
          "Cannot listen on "
              + host
              + " port "
              + port
              + ": "
              + requireNonNull(e.getCause()).getMessage(),
          e);
    }
  }

  public URI url() {
    try {
      return new URI(
          "http", null, address.getAddress().getHostAddress(), address.getPort(), null, null, null);
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  public boolean isLoopback() {
    return address.getAddress().isLoopbackAddress();
  }

  /** Blocks until the node has stopped, and says whether a signal asked it to. */
  public boolean awaitStop() {
    node.system().getWhenTerminated().toCompletableFuture().join();
    return CoordinatedShutdown.get(node.system())
        .getShutdownReason()
        .equals(Optional.of(CoordinatedShutdown.jvmExitReason()));
  }

  @Override
  public void close() {
    node.close();
  }
}
