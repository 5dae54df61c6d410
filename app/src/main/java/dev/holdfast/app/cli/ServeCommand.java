package dev.holdfast.app.cli;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.app.serve.Server;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "serve",
    description = "Run a node, with its API, console and metrics, until it is stopped.")
final class ServeCommand extends BaseCommand {
  @Mixin final StoreOptions store = new StoreOptions();
  @Mixin final TokenOptions token = new TokenOptions();

  @Option(names = "--port", paramLabel = "N", description = "Default: 8470. 0 picks a free one.")
  private @Nullable Integer port;

  @Option(
      names = "--host",
      paramLabel = "ADDRESS",
      description = "Default: 127.0.0.1, which only this machine can reach.")
  private @Nullable String host;

  @Override
  public Integer call() {
    Map<String, Object> given = new HashMap<>();
    Optional.ofNullable(port).ifPresent(value -> given.put("holdfast.serve.port", value));
    Optional.ofNullable(host).ifPresent(value -> given.put("holdfast.serve.host", value));
    Config config = ConfigFactory.parseMap(given).withFallback(store.config());
    try (Server server = Server.start(config, token.readOrCreate())) {
      if (!server.isLoopback()) {
        warn(
            "holdfast: other machines can reach this node, and the token travels in the clear unless TLS is in front of it");
      }
      print("Node:    " + server.url());
      print("Console: " + server.url() + "/console/");
      print("Token:   in " + token.source());
      flush();
      if (server.awaitStop()) {
        return Exit.FINE;
      }
      warn("holdfast: the node has stopped by itself, as it does when its cluster removes it");
      return Exit.UNAVAILABLE;
    }
  }
}
