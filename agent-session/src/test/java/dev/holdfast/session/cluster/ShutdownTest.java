package dev.holdfast.session.cluster;

import static dev.holdfast.session.cluster.LocalCluster.get;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.Sessions;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShutdownTest {
  @TempDir Path folder;

  @Test
  void callsToTheLastNodeDoNotHoldUpItsShutdown() {
    // With this limit, a region that waits to pass a call on would outlast the test.
    Config config =
        ConfigFactory.parseMap(
            Map.of(
                "holdfast.store.url",
                folder.toString(),
                "pekko.coordinated-shutdown.phases.cluster-sharding-shutdown-region.timeout",
                "1h"));
    EmbeddedHoldfast node = EmbeddedHoldfast.start(config);
    CompletableFuture<Boolean> inFlight = new CompletableFuture<>();
    CompletableFuture<String> answer = new CompletableFuture<>();
    Sessions<String, String> sessions =
        node.holdfast()
            .register(
                "agent",
                String.class,
                String.class,
                (turn, request) ->
                    turn.effect(
                        "pay",
                        request,
                        String.class,
                        (input, key) -> {
                          inFlight.complete(true);
                          return answer.join();
                        }));
    CompletionStage<String> paying = sessions.get("paying").ask("r", "");
    get(inFlight);
    CompletableFuture<Boolean> draining = new CompletableFuture<>();
    org.apache.pekko.actor.CoordinatedShutdown.get(node.system())
        .addTask(
            "cluster-sharding-shutdown-region",
            "test",
            () -> {
              draining.complete(true);
              return completedFuture(org.apache.pekko.Done.done());
            });

    CompletableFuture<Void> closed =
        CompletableFuture.runAsync(node::close, task -> new Thread(task).start());
    get(draining);
    assertThatThrownBy(() -> get(sessions.get("late").ask("r", "")))
        .hasCauseInstanceOf(SessionException.Unanswered.class);
    answer.complete("paid");

    assertThat(get(paying)).isEqualTo("paid");
    get(closed);
  }
}
