package dev.holdfast.app;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.app.cli.HoldfastCommand;
import dev.holdfast.operator.admin.Views;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs the command line, in this JVM or as a process. */
final class Cli {
  record Run(int status, String out, String err) {
    List<JsonNode> json() {
      return out.lines().map(Cli::parse).toList();
    }
  }

  private Cli() {}

  static Run run(Object... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status =
        HoldfastCommand.execute(
            new PrintWriter(out),
            new PrintWriter(err),
            Stream.of(arguments).map(String::valueOf).toArray(String[]::new));
    return new Run(status, out.toString(), err.toString());
  }

  static ProcessBuilder process(Object... arguments) {
    Stream<String> java =
        Stream.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName());
    return new ProcessBuilder(
        Stream.concat(java, Stream.of(arguments).map(String::valueOf)).toList());
  }

  static JsonNode parse(String json) {
    try {
      return Views.JSON.readTree(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A conversation of {@code turns} turns, each with two identical calls under one reused id. */
  static String conversation(String id, int turns) {
    String turn =
        """
        {"role":"user","content":"question %1$d"},\
        {"role":"assistant","content":null,"tool_calls":[{"id":"c","type":"function","function":{"name":"pay","arguments":"{}"}},{"id":"c","type":"function","function":{"name":"pay","arguments":"{}"}}]},\
        {"role":"tool","tool_call_id":"c","content":"first %1$d"},{"role":"tool","tool_call_id":"c","content":"second %1$d"},{"role":"assistant","content":"answer"}\
        """;
    return "{\"id\":\""
        + id
        + "\",\"messages\":["
        + IntStream.range(0, turns).mapToObj(turn::formatted).collect(Collectors.joining(","))
        + "]}";
  }

  static String newKey() {
    byte[] key = new byte[32];
    new SecureRandom().nextBytes(key);
    return Base64.getEncoder().encodeToString(key);
  }

  /** A configuration file that gives these encryption keys. */
  static Path keyFile(Path folder, String keys) throws IOException {
    return Files.writeString(
        Files.createTempFile(folder, "keys", ".conf"),
        "holdfast.store.encryption-key = \"" + keys + "\"");
  }
}
