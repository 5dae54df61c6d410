package dev.holdfast.faults.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/**
 * This module depends on the sessions and the kit as an application does, and its other tests run
 * nodes on just that.
 */
class ClassPathTest {
  @Test
  void noFrameworkOrModelLibraryComesWithThem() {
    assertThat(System.getProperty("java.class.path"))
        .contains("agent-session", "pekko-actor")
        .doesNotContain(
            "springframework",
            "langchain4j",
            "modelcontextprotocol",
            "opentelemetry",
            "micrometer",
            "reactor",
            "pekko-http",
            "picocli");
  }
}
