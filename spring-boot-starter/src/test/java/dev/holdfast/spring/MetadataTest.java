package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.typesafe.config.ConfigValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/**
 * Keeps the metadata that editors read equal to the reference configuration. {@code
 * -Dholdfast.write-metadata=true} writes it anew.
 */
class MetadataTest {
  private static final Path FILE =
      Path.of("src/main/resources/META-INF/spring-configuration-metadata.json");

  @Test
  void itDescribesEveryProperty() throws IOException {
    ObjectMapper json = new ObjectMapper();
    String expected =
        Settings.known().entrySet().stream()
            .map(setting -> describe(json, setting.getKey(), setting.getValue()).toString())
            .collect(Collectors.joining(",\n", "{\"properties\": [\n", "\n]}\n"));
    if (Boolean.getBoolean("holdfast.write-metadata")) {
      Files.writeString(FILE, expected);
    }

    assertThat(FILE).hasContent(expected);
    assertThat(expected)
        .contains(
            "holdfast.store.url", "holdfast.sessions.ask-timeout", "holdfast.console.enabled");
  }

  private static ObjectNode describe(ObjectMapper json, String name, ConfigValue value) {
    Object fallback =
        value.unwrapped().toString().matches("on|off")
            ? (Object) value.unwrapped().equals("on")
            : value.unwrapped();
    ObjectNode property =
        json.createObjectNode()
            .put("name", name)
            .put(
                "type",
                fallback instanceof List
                    ? "java.util.List<java.lang.String>"
                    : fallback.getClass().getName())
            .putPOJO("defaultValue", fallback);
    String comment = String.join("", value.origin().comments()).strip();
    return comment.isEmpty() ? property : property.put("description", comment);
  }
}
