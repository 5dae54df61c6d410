package dev.holdfast.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.session.mcp.McpServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/**
 * The servers in {@code src/test/mcp}. Without Node.js their tests are skipped, unless {@code
 * -Dholdfast.mcp=required}.
 */
final class McpServers {
  private static final Path SOURCE = Path.of("src/test/mcp").toAbsolutePath();
  private static final Path INSTALLED = Path.of("target/mcp").toAbsolutePath();

  private McpServers() {}

  static void assumeNode() {
    Assumptions.assumeTrue(
        "required".equals(System.getProperty("holdfast.mcp"))
            || Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, "npm"))),
        "Node.js is not installed");
  }

  static McpServer faulty() {
    return McpServer.stdio(
        "shop", List.of("node", SOURCE.resolve("faulty.mjs").toString()), Map.of());
  }

  static McpServer official(String name, String argument) throws Exception {
    return McpServer.stdio(name, List.of("node", script(name), argument), Map.of());
  }

  /** Its first line of output that starts with "port" has the port. */
  static Process everythingOverHttp(int port) throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder(
                "node",
                "--import",
                SOURCE.resolve("loopback.mjs").toString(),
                script("everything"),
                "streamableHttp")
            .redirectErrorStream(true);
    builder.environment().put("PORT", Integer.toString(port));
    return builder.start();
  }

  static int portOf(Process server) {
    return Integer.parseInt(
        server
            .inputReader(UTF_8)
            .lines()
            .filter(line -> line.startsWith("port "))
            .findFirst()
            .orElseThrow()
            .substring("port ".length()));
  }

  private static String script(String name) throws Exception {
    Path script =
        INSTALLED.resolve("node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js");
    if (!Files.exists(script)) {
      Files.copy(
          SOURCE.resolve("package.json"),
          Files.createDirectories(INSTALLED).resolve("package.json"),
          StandardCopyOption.REPLACE_EXISTING);
      Process npm =
          new ProcessBuilder("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
              .directory(INSTALLED.toFile())
              .redirectErrorStream(true)
              .start();
      String log = npm.inputReader(UTF_8).readAllAsString();
      assertThat(npm.waitFor()).as(log).isZero();
    }
    return script.toString();
  }
}
