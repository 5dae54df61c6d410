package dev.holdfast.session;

import dev.holdfast.persistence.testing.Backend;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** Tests on one node that stays up, with small limits and timeouts. */
abstract class OnSharedNode {
  static TestNode node;

  @BeforeAll
  static void start(@TempDir Path folder) {
    node =
        new TestNode(
            Backend.H2.create(folder),
            "holdfast.sessions { snapshot-every = 2, max-value-size = 1MiB, idle-timeout = 50ms, waiting-timeout = 50ms }");
  }

  @AfterAll
  static void stop() {
    node.close();
  }
}
