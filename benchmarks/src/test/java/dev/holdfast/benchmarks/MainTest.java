package dev.holdfast.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class MainTest {
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();

  @Test
  void aQuickRunPrintsOneJsonLineForTheNamedMeasurement() throws IOException {
    assertThat(run("journal", "--json", "--quick", "h2-write-1")).isZero();

    assertThat(output.toString(UTF_8)).hasLineCount(1);
    JsonNode line = new ObjectMapper().readTree(output.toByteArray());
    assertThat(line.get("name").asText()).isEqualTo("h2-write-1");
    assertThat(line.get("ratio").asDouble())
        .isEqualTo(line.get("ours").asDouble() / line.get("baseline").asDouble());
  }

  @Test
  void anUnknownSuiteOptionOrNameIsBadUsage() {
    assertThat(List.of(run(), run("nothing"), run("journal", "--fast"), run("journal", "write-3")))
        .containsOnly(2);
  }

  private int run(String... arguments) {
    return Main.run(List.of(arguments), new PrintStream(output, true, UTF_8));
  }
}
