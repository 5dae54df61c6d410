package dev.holdfast.faults.examples;

import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.session.Agent;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.Sessions;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The two ways of running Holdfast inside an application. */
class EmbeddingTest {
  private static final Agent<String, String> NOTES =
      (turn, note) -> {
        turn.state().append("notes", note);
        return "That makes " + turn.state().list("notes", String.class).size();
      };

  @Test
  void aSessionBegunInOneGoesOnInTheOther(@TempDir Path folder) {
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(folder)) {
      Sessions<String, String> notes =
          node.holdfast().register("notes", String.class, String.class, NOTES);
      CompletionStage<String> reply = notes.get("customer-17").ask("request-1", "Likes tea");
      assertThat(reply.toCompletableFuture().join()).isEqualTo("That makes 1");
    }

    Config config =
        ConfigFactory.parseString("include \"holdfast-single-node\"")
            .withFallback(ConfigFactory.parseMap(Map.of("holdfast.store.url", folder.toString())));
    ActorSystem<Void> system = ActorSystem.create(Behaviors.empty(), "shop", config);
    Sessions<String, String> notes =
        Holdfast.get(system).register("notes", String.class, String.class, NOTES);
    try {
      assertThat(notes.get("customer-17").ask("request-2", "No sugar").toCompletableFuture().join())
          .isEqualTo("That makes 2");
    } finally {
      system.terminate();
      system.getWhenTerminated().toCompletableFuture().join();
    }
  }
}
