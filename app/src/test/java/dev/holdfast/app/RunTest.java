package dev.holdfast.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Conversations in, and the same conversations out. */
class RunTest {
  private static final String ODD =
      """
      {"id":"anthropic","system":"Be brief.","messages":[{"role":"user","content":[{"type":"text","text":"caf\\u00e9 \\ud83d \\u001b[31m \\u009b"}]},\
      {"role":"assistant","content":[{"type":"tool_use","id":"t","name":"look","input":{"price":1.50,"big":123456789012345678901234567890}}]},\
      {"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":"found"},{"type":"text","text":"and?"}]},{"role":"assistant","content":""}]}
      {"id":7,"messages":[{"role":"assistant","content":null,"tool_calls":[{"id":"u","function":{"name":"unanswered","arguments":"x"}}]}]}
      {"id":"empty","messages":[]}
      """;

  @TempDir Path folder;

  private Path file(String name, String content) throws IOException {
    return Files.writeString(folder.resolve(name), content);
  }

  @OnEachBackend
  void exportGivesBackWhatWasRunAndASecondRunDoesNothing(Backend backend) throws IOException {
    String store = backend.create(folder).url();
    String input = Cli.conversation("a/b", 25) + "\n" + ODD;
    Path file = file("in.jsonl", input);
    JsonNode first = Cli.run("run", file, "--store", store, "--json").json().get(0);
    assertThat(
            List.of(
                first.get("finished").asInt(),
                first.get("turns").asInt(),
                first.get("toolCalls").asInt()))
        .containsExactly(4, 28, 52);
    Cli.Run export = Cli.run("export", "--store", store);
    assertThat(export.json())
        .containsExactlyInAnyOrderElementsOf(input.lines().map(Cli::parse).toList());
    assertThat(export.out()).doesNotContain("\u001b", "\u009b").contains("1.50");
    assertThat(Cli.run("run", file, "--store", store).out())
        .contains("(4 of them before this run)", "0 tool calls");
    assertThat(Cli.run("verify", "--store", store).status()).isZero();
    JsonNode replay = Cli.run("replay", "a/b", "--store", store, "--json").json().get(0);
    assertThat(replay.get("parity").asBoolean()).isTrue();
    assertThat(replay.get("snapshotSequence").asLong()).isPositive();
    assertThat(Cli.run("replay", "a/b", "--to", 1, "--store", store).out()).contains("0 turns");
    assertThat(Cli.run("show", "a/b", "--store", store).out())
        .contains("idle, 25 turns", "effect 25.3 pay intended", "(snapshot)");
    assertThat(Cli.run("sessions", "--store", store, "--json", "--status", "idle").json())
        .hasSize(4);
  }

  @Test
  void aBadRecordIsNamedByFileLineAndCauseAndCostsOnlyItself() throws IOException {
    Path store = folder.resolve("store");
    Path file =
        file(
            "in.jsonl",
            String.join(
                "\n",
                Cli.conversation("good", 1),
                "{\"id\":\"cut\",\"messages\":[",
                "{\"id\":\"role\",\"messages\":[{\"role\":\"User\"}]}",
                "not json",
                "{\"id\":\"none\"}",
                Cli.conversation("good", 2),
                Cli.conversation("last", 1)));
    Cli.Run run = Cli.run("run", file, "--store", store);
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err().lines())
        .satisfiesExactly(
            line -> assertThat(line).startsWith(file + ":2: not valid JSON"),
            line -> assertThat(line).startsWith(file + ":3: message 1 has the role \"User\""),
            line -> assertThat(line).startsWith(file + ":4: not valid JSON"),
            line ->
                assertThat(line).startsWith(file + ":5: expected an object with a messages array"),
            line ->
                assertThat(line).startsWith(file + ":6: id good").contains("different content"));
    String before = Cli.run("export", "--store", store).out();
    assertThat(before.lines()).hasSize(2);

    Cli.Run changed =
        Cli.run(
            "run",
            file("changed.json", "[\n" + Cli.conversation("good", 2) + "\n]"),
            "--store",
            store);
    assertThat(changed.status()).isEqualTo(2);
    assertThat(changed.err())
        .contains("changed.json:2: id good is in the store already, with different content");
    assertThat(Cli.run("export", "--store", store).out()).isEqualTo(before);
  }

  @Test
  void filesAreReadAsPeopleSaveThem() throws IOException {
    String compact = Cli.conversation("one", 1);
    Path inputs = Files.createDirectory(folder.resolve("inputs"));
    Files.writeString(
        inputs.resolve("pretty.JSON"),
        "\ufeff" + Cli.parse(compact).toPrettyString().replace("\n", "\r\n"));
    Files.writeString(
        inputs.resolve("powershell.jsonl"),
        Cli.conversation("two", 1) + "\r\n\r\n",
        java.nio.charset.StandardCharsets.UTF_16);
    Files.writeString(inputs.resolve("bare.json"), Cli.parse(compact).get("messages").toString());
    Path store = folder.resolve("store");
    assertThat(Cli.run("run", inputs, "--store", store).status()).isZero();
    assertThat(Cli.run("export", "--store", store).json())
        .hasSize(3)
        .extracting(record -> record.get("messages"))
        .containsOnly(Cli.parse(compact).get("messages"));
  }

  @Test
  void badInputAloneAndReadingCommandsCreateNoStore() throws IOException {
    Path store = folder.resolve("store");
    assertThat(Cli.run("run", file("empty.jsonl", ""), "--store", store))
        .extracting(Cli.Run::status, run -> run.err().contains("holds no conversation"))
        .containsExactly(2, true);
    assertThat(Cli.run("run", file("deep.json", "[".repeat(100_000)), "--store", store).err())
        .contains("nesting depth");
    assertThat(Cli.run("run", folder.resolve("absent"), "--store", store).status()).isEqualTo(2);
    for (String command :
        List.of(
            "verify",
            "export",
            "sessions",
            "show x",
            "replay x",
            "receipts",
            "repair",
            "resolve x --retry",
            "erase x",
            "adopt")) {
      Cli.Run run =
          Cli.run(
              Stream.concat(
                      Pattern.compile(" ").splitAsStream(command), Stream.of("--store", store))
                  .toArray());
      assertThat(run.status()).as(command).isEqualTo(3);
      assertThat(run.err().lines()).singleElement().asString().contains("no store");
    }
    assertThat(store).doesNotExist();
  }

  @Test
  void aSecondProcessOnOneFolderGetsOneLineAndChangesNothing() throws Exception {
    Path store = folder.resolve("store");
    Path file = file("in.jsonl", Cli.conversation("a", 1));
    try (Store held = Store.open(StoreSettings.at(StoreLocation.of(store)), Access.CREATE)) {
      Process second = Cli.process("run", file, "--store", store).redirectErrorStream(true).start();
      assertThat(new String(second.getInputStream().readAllBytes(), UTF_8).lines())
          .singleElement()
          .asString()
          .contains("another process has it open");
      assertThat(second.waitFor()).isEqualTo(3);
      assertThat(held.countStreams()).isZero();
      assertThat(store.toFile().list())
          .containsExactlyInAnyOrder("holdfast.mv.db", "holdfast.witness");
    }
  }

  @Test
  void aPasswordInAUrlIsNeverPrinted() throws IOException {
    int closedPort;
    try (java.net.ServerSocket socket =
        new java.net.ServerSocket(0, 1, java.net.InetAddress.getLoopbackAddress())) {
      closedPort = socket.getLocalPort();
    }
    for (String url :
        List.of(
            "jdbc:postgresql://localhost:" + closedPort + "/db?user=u&password=hunter2",
            "jdbc:postgresql://localhost:x/db?password=hunter2",
            "jdbc:other://u:hunter2@localhost/db")) {
      Cli.Run run = Cli.run("verify", "--store", url);
      assertThat(run.status()).isIn(2, 3);
      assertThat(run.err()).isNotEmpty().doesNotContain("hunter2");
    }
  }
}
