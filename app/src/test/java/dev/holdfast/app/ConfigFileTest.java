package dev.holdfast.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigFileTest {
  @Test
  void aFileNamedWithoutItsFolderKeepsItsIncludes(@TempDir Path folder) throws Exception {
    Files.writeString(folder.resolve("store.conf"), "holdfast.store.schema = included");
    Files.writeString(
        folder.resolve("node.conf"),
        """
        include "store.conf"
        include required("holdfast-cluster")
        """);

    Process schema =
        Cli.process("schema", "--config", "node.conf")
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .start();

    assertThat(new String(schema.getInputStream().readAllBytes(), UTF_8)).contains("\"included\"");
    assertThat(schema.waitFor()).isZero();
  }
}
