package dev.holdfast.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.app.transcript.Playback;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.OnEachBackend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.Agent;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.Sessions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands for a store in trouble. */
class OperatorTest {
  private static final List<String> COLUMNS =
      List.of(
          "persistence_id",
          "sequence_number",
          "deleted",
          "write_timestamp",
          "event_ser_id",
          "event_ser_manifest",
          "event_payload",
          "seal");

  @TempDir Path folder;

  private static Row event(String conversation, long sequence) {
    return Row.event(new SessionId(Playback.AGENT, conversation).streamId(), sequence);
  }

  @OnEachBackend
  @Tag("long")
  void eachKindOfDamageIsNamedHaltsOnlyItsSessionAndIsRepairedFromABackup(Backend backend)
      throws IOException {
    TestDatabase database = backend.create(folder);
    String store = database.url();
    List<String> damaged =
        Stream.concat(COLUMNS.stream(), Stream.of("middle", "tail", "swapped")).toList();
    Path file =
        Files.write(
            folder.resolve("in.jsonl"),
            Stream.concat(damaged.stream(), Stream.of("healthy"))
                .map(id -> Cli.conversation(id, 2))
                .toList());
    assertThat(Cli.run("run", file, "--store", store).status()).isZero();
    String export = Cli.run("export", "--store", store).out();
    assertThat(Cli.run("backup", folder.resolve("backup"), "--store", store).status()).isZero();
    long tail =
        Cli.run("sessions", "conversation/tail", "--json", "--store", store)
            .json()
            .get(0)
            .get("records")
            .asLong();
    try (StorageFaults faults = StorageFaults.open(database.location())) {
      COLUMNS.forEach(column ->
          faults.flip(
              event(column, 3),
              column,
              Map.of("persistence_id", 22, "event_ser_id", 7).getOrDefault(column, 0),
              0));
      faults.delete(event("middle", 3), event("tail", tail));
      faults.swap(event("swapped", 3), event("swapped", 4));
    }

    Cli.Run verify = Cli.run("verify", "--store", store);
    assertThat(verify.status()).isOne();
    damaged.forEach(id ->
        assertThat(verify.out())
            .contains("conversation/" + id + "  event " + (id.equals("tail") ? tail : 3)));
    assertThat(verify.out())
        .doesNotContain("healthy")
        .contains("flip at event_payload byte 0 bit 0");
    assertThat(Cli.run("receipts", "--store", store).out()).startsWith("No receipts");
    assertThat(Cli.run("show", "middle", "--store", store))
        .satisfies(
            show -> assertThat(show.out()).contains("quarantined", "turn 1 started"),
            show -> assertThat(show.status()).isOne());

    Path config =
        Files.writeString(folder.resolve("no-repair.conf"), "holdfast.repair.enabled = off");
    Cli.Run refused =
        Cli.run(
            "run",
            file,
            Files.writeString(folder.resolve("new.jsonl"), Cli.conversation("new", 1)),
            "--store",
            store,
            "--config",
            config);
    assertThat(refused.status()).isOne();
    assertThat(refused.err().lines())
        .hasSameSizeAs(damaged)
        .allMatch(line -> line.contains("quarantined"));
    assertThat(refused.out()).startsWith("2 conversations finished");

    assertThat(Cli.run("repair", "--store", store).status()).isOne();
    assertThat(Cli.run("fork", "tail", "rescued", "--turn", 1, "--store", store).status()).isZero();
    assertThat(Cli.run("export", "rescued", "--store", store).json().get(0).get("messages"))
        .hasSize(5);
    Stream.of("rescued", "new")
        .forEach(id -> assertThat(Cli.run("erase", id, "--store", store).status()).isZero());
    assertThat(Cli.run("repair", "--from", folder.resolve("backup"), "--store", store).status())
        .isZero();
    assertThat(Cli.run("verify", "--store", store).status()).isZero();
    assertThat(Cli.run("export", "--store", store).out()).isEqualTo(export);
    assertThat(Cli.run("receipts", "event_payload", "--json", "--store", store).json())
        .singleElement()
        .satisfies(stored ->
            assertThat(stored.at("/receipt/flips/0/field").asText()).isEqualTo("event_payload"));
  }

  @Test
  void approveAndCancelReachAnotherProgramsSessions() {
    Path store = folder.resolve("store");
    Agent<String, String> agent =
        (turn, request) -> turn.awaitApproval("large", request).operator();
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(store)) {
      Sessions<String, String> sessions =
          node.holdfast().register("refunds", String.class, String.class, agent);
      Stream.of("yes", "no", "gone")
          .forEach(name -> Futures.join(sessions.get(name).submit("r", "")));
      await()
          .until(() ->
              Futures.join(
                          node.holdfast()
                              .operations()
                              .read(archive ->
                                  archive.sessions(SessionStatus.AWAITING_APPROVAL, "", null, 10)))
                      .size()
                  == 3);
    }
    assertThat(Cli.run("approve", "refunds/yes", "--by", "ops", "--store", store).status())
        .isZero();
    assertThat(Cli.run("approve", "refunds/yes", "--call", "1.1", "--store", store))
        .satisfies(
            again -> assertThat(again.err()).contains("answered already"),
            again -> assertThat(again.status()).isEqualTo(2));
    assertThat(
            Cli.run("approve", "refunds/no", "--deny", "--comment", "too much", "--store", store)
                .status())
        .isZero();
    assertThat(
            Cli.run("cancel", "refunds/gone", "--reason", "withdrawn", "--store", store).status())
        .isZero();
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(store)) {
      Sessions<String, String> sessions =
          node.holdfast().register("refunds", String.class, String.class, agent);
      assertThat(Futures.join(sessions.get("yes").ask("r", ""))).isEqualTo("ops");
      assertThatThrownBy(() -> Futures.join(sessions.get("no").ask("r", "")))
          .hasMessageContaining("too much");
      assertThatThrownBy(() -> Futures.join(sessions.get("gone").ask("r", "")))
          .hasMessageContaining("withdrawn");
    }
  }

  @OnEachBackend
  void thePrintedSchemaAndAdoptSealWhatTheStockPluginLeft(Backend backend) throws SQLException {
    TestDatabase database = backend.create(folder);
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      statement.execute(Cli.run("schema", "--store", database.url()).out());
    }
    for (long sequence : new long[] {1, 3}) {
      database.update(
          "INSERT INTO event_journal (persistence_id, sequence_number, writer, write_timestamp, event_ser_id, event_ser_manifest, event_payload) VALUES (?, ?, ?, 1, 4, ?, ?)",
          "cart",
          sequence,
          "w",
          "",
          new byte[1]);
    }
    assertThat(Cli.run("verify", "--store", database.url()).err()).contains("holdfast adopt");
    assertThat(Cli.run("adopt", "--store", database.url()))
        .satisfies(
            adopt -> assertThat(adopt.out()).contains("cart  lacks events 2 to 2"),
            adopt -> assertThat(adopt.status()).isOne());
    assertThat(Cli.run("verify", "--store", database.url()).status()).isOne();
    assertThat(Cli.run("adopt", "--accept-gap", "cart", "--store", database.url()).out())
        .contains("Sealed 1 stream, 2 events");
    assertThat(Cli.run("verify", "--store", database.url()).status()).isZero();
  }

  @Test
  void effectsInDoubtAreListedAndSettledByToolAndKey() {
    Path store = folder.resolve("store");
    Agent<String, String> agent =
        (turn, tool) ->
            turn.effect(
                tool,
                "",
                String.class,
                (_, _) -> {
                  throw new OutcomeUnknownException("down", null);
                });
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(store)) {
      Sessions<String, String> sessions =
          node.holdfast().register("shop", String.class, String.class, agent);
      Stream.of("pay1", "pay2", "pay3", "mail")
          .forEach(name ->
              assertThat(
                      sessions.get(name).ask("r", name.replaceAll("\\d", "")).toCompletableFuture())
                  .failsWithin(Duration.ofMinutes(1)));
    }
    List<String> keys =
        Cli.run("doubts", "--tool", "pay", "--keys", "--store", store).out().lines().toList();
    assertThat(keys).hasSize(3).doesNotHaveDuplicates();
    assertThat(Cli.run("settle", "--retry", "--store", store).err()).contains("Choose the effects");
    assertThat(
            Cli.run(
                    "settle",
                    "--key",
                    keys.get(0) + "\r\n" + keys.get(2),
                    "--done",
                    "\"paid\"",
                    "--by",
                    "ops",
                    "--store",
                    store)
                .out())
        .startsWith("Settled 2 effects");
    assertThat(Cli.run("doubts", "--json", "--store", store).json())
        .extracting(effect -> effect.path("session").asText())
        .containsExactly("shop/mail", "shop/pay2");
    assertThat(Cli.run("show", "shop/pay3", "--store", store).out())
        .contains("pay confirmed as done by ops");
  }
}
