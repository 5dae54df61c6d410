package dev.holdfast.session;

import static dev.holdfast.session.TestNode.eventually;
import static dev.holdfast.session.TestNode.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.persistence.testing.Backend;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ColdParentTest {
  @Test
  void aReportReachesAParentThatLeavesMemoryAsSoonAsItIsLoaded(@TempDir Path folder) {
    try (TestNode node =
        new TestNode(Backend.H2.create(folder), "holdfast.sessions.waiting-timeout = 0ms")) {
      Sessions<String, String> children =
          node.agent("child", (turn, _) -> turn.awaitSignal("go", String.class));
      Sessions<String, String> parents =
          node.agent("parent", (turn, name) -> turn.ask(children.get(name), ""));
      List<String> names = List.of("a", "b", "c", "d", "e", "f", "g", "h");
      names.forEach(name -> get(parents.get(name).submit("1", name)));

      for (String name : names) {
        SessionId parent = parents.get(name).id();
        eventually(() -> node.history(parent).contains("1 of its messages delivered"));
        get(children.get(name).signal("s", "go", "done"));

        // Asking the parent would keep it in memory.
        node.awaitStatus(parent, SessionStatus.IDLE);
        assertThat(get(parents.get(name).ask("1", name))).isEqualTo("done");
      }
    }
  }
}
