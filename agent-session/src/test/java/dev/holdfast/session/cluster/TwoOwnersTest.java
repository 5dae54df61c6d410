package dev.holdfast.session.cluster;

import static dev.holdfast.session.cluster.LocalCluster.get;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.Calls;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Session;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.junit.jupiter.api.Test;

/** Two clusters of one on the same database, of which one loses its lease and does not notice. */
class TwoOwnersTest {
  @Test
  void oneOwnerCommitsAndTheOtherNeitherAcknowledgesNorServesItsOwnView() {
    TestDatabase database = LocalCluster.database();
    Config config =
        ConfigFactory.parseString("holdfast.sessions { sweep = off, lease = 1h }")
            .withFallback(database.config());
    CompletableFuture<Boolean> reached = new CompletableFuture<>();
    CompletableFuture<Boolean> thaw = new CompletableFuture<>();
    try (EmbeddedHoldfast first = EmbeddedHoldfast.start(config);
        EmbeddedHoldfast second = EmbeddedHoldfast.start(config)) {
      Session<String, String> former =
          session(
              first,
              request -> {
                if (request.equals("contested")) {
                  reached.complete(true);
                  get(thaw);
                }
                return "former";
              });
      Session<String, String> current = session(second, request -> "current");
      assertThat(get(former.ask("1", "alone"))).isEqualTo("former");

      assertThat(get(current.ask("2", "taken over"))).isEqualTo("current");
      assertThat(get(former.state()).list("by", String.class)).containsExactly("former", "current");

      CompletionStage<String> late = former.ask("3", "contested");
      get(reached);
      assertThat(database.update("DELETE FROM holdfast_lease")).isEqualTo(2);
      assertThat(get(current.ask("3", "contested"))).isEqualTo("current");
      thaw.complete(true);

      assertThat(get(late)).isEqualTo("current");
      assertThat(get(former.state()).list("by", String.class))
          .containsExactly("former", "current", "current");
    }
  }

  private static Session<String, String> session(
      EmbeddedHoldfast node, Calls.Step<String, String> who) {
    return node.holdfast()
        .register(
            "agent",
            String.class,
            String.class,
            (turn, request) -> {
              String name = turn.step("who", request, String.class, who);
              turn.state().append("by", name);
              return name;
            })
        .get("s");
  }
}
