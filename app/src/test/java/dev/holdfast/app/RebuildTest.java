package dev.holdfast.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RebuildTest {
  @TempDir Path folder;

  @Test
  void aFileThatCannotBeOpenedIsRebuiltFromItsMirrorWithOneCommand() throws IOException {
    Path store = folder.resolve("store");
    Path mirror = folder.resolve("mirror");
    Path input = Files.writeString(folder.resolve("input.jsonl"), Cli.conversation("c", 3));
    assertThat(Cli.run("run", "--store", store, "--mirror", mirror, input).status()).isZero();
    String exported = Cli.run("export", "--store", store).out();
    Files.write(store.resolve("holdfast.mv.db"), "damage".repeat(5000).getBytes(UTF_8));
    assertThat(Cli.run("verify", "--store", store).err()).contains("holdfast rebuild");
    assertThat(Cli.run("rebuild", "--store", store).err()).contains("needs a mirror or a backup");

    assertThat(Cli.run("rebuild", "--store", store, "--mirror", mirror).out())
        .contains("Rebuilt 1 stream", "is kept in");
    assertThat(Cli.run("export", "--store", store).out())
        .isEqualTo(exported)
        .contains("question 2");
    assertThat(Cli.run("repair", "--rewrite", "--store", store, "--mirror", mirror).out())
        .contains("No damage");
    assertThat(Cli.run("repair", "--waive-mirror", "--store", store).status()).isZero();
    assertThat(Cli.run("receipts", "--store", store).out()).contains("without a comparison");
  }
}
