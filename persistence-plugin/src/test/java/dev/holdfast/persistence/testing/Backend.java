package dev.holdfast.persistence.testing;

import dev.holdfast.persistence.StoreLocation;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

/** The databases that storage tests run on. Use {@link OnEachBackend}. */
public enum Backend {
  H2,
  POSTGRESQL;

  /** A server on which the tests may create databases, in place of a throwaway one. */
  private static final String GIVEN_URL = System.getenv("HOLDFAST_TEST_POSTGRES_URL");

  /**
   * The backends that this machine has. With -Dholdfast.postgres=required, lacking one is a
   * failure.
   */
  public static List<Backend> available() {
    if (GIVEN_URL != null || PostgresServer.binaries().isPresent()) {
      return List.of(H2, POSTGRESQL);
    }
    PostgresServer.leaveOut(
        "all tests on PostgreSQL (pg_config finds no server, and HOLDFAST_TEST_POSTGRES_URL is not set)");
    return List.of(H2);
  }

  /** A new, empty database. An H2 one lives under {@code folder}. */
  public TestDatabase create(Path folder) {
    String name = "holdfast_" + UUID.randomUUID().toString().replace("-", "");
    if (this == H2) {
      return new TestDatabase(this, StoreLocation.of(folder.resolve(name)));
    }
    return TestDatabase.onServer(SharedServer.URL, name);
  }

  private static final class SharedServer {
    static final String URL =
        GIVEN_URL != null ? GIVEN_URL : PostgresServer.launch().orElseThrow().url();
  }
}
