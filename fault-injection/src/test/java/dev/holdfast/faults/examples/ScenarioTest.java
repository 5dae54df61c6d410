package dev.holdfast.faults.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.typesafe.config.ConfigFactory;
import dev.holdfast.faults.kit.HoldfastKit;
import dev.holdfast.faults.kit.Memory;
import dev.holdfast.faults.kit.Scenario;
import dev.holdfast.faults.kit.ScriptedTool;
import dev.holdfast.faults.kit.TestSession;
import dev.holdfast.faults.storage.Row;
import dev.holdfast.faults.storage.StorageFaults;
import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.session.HoldfastSetup;
import dev.holdfast.session.Operations;
import dev.holdfast.session.OutcomeUnknownException;
import dev.holdfast.session.Resolution;
import dev.holdfast.session.SessionEvent;
import dev.holdfast.session.SessionException;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.archive.Archive;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import org.apache.pekko.actor.testkit.typed.javadsl.TestProbe;
import org.apache.pekko.actor.typed.eventstream.EventStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Time, damage and erasure, as a user of the kit meets them. */
class ScenarioTest {
  @RegisterExtension
  final HoldfastKit kit =
      new HoldfastKit(
          ConfigFactory.parseString("holdfast.sessions.retention = 90d"), HoldfastSetup.defaults());

  private TestSession<String, String> notes() {
    return kit.scenario()
        .deploy(
            "notes",
            String.class,
            String.class,
            () ->
                (turn, note) -> {
                  if (note.equals("wait")) {
                    turn.awaitSignal("go", String.class);
                  }
                  turn.state().append("notes", note);
                  return String.join(" ", turn.state().list("notes", String.class));
                });
  }

  @Test
  void aTimerFiresAtItsTimeAndNotBefore() {
    Scenario scenario = kit.scenario();
    Instant due = scenario.now().plus(Duration.ofDays(30));
    TestSession<String, Instant> session =
        scenario
            .deploy(
                "reminders",
                String.class,
                Instant.class,
                () ->
                    (turn, request) -> {
                      turn.sleep(Duration.ofDays(30));
                      return turn.now();
                    })
            .send("go");
    scenario.advance(Duration.ofDays(30).minusMillis(1));
    scenario.crash();
    session.state();
    assertThat(session.status()).isEqualTo(SessionStatus.WAITING);
    scenario.advance(Duration.ofMillis(1));
    assertThat(session.reply()).isEqualTo(due);
  }

  @Test
  void retentionErasesIdleSessionsAndSparesThoseThatWait() {
    TestSession<String, String> idle = notes().send("a");
    TestSession<String, String> waiting = idle.named("waiting").send("wait");
    kit.scenario().advance(Duration.ofDays(89));
    assertThat(idle.reply()).isEqualTo("a");

    kit.scenario().advance(Duration.ofDays(2));
    await().until(() -> idle.status() == SessionStatus.ERASED);
    assertThatThrownBy(() -> idle.send("b")).isInstanceOf(SessionException.Erased.class);
    assertThat(waiting.status()).isEqualTo(SessionStatus.WAITING);
  }

  @Test
  void erasureLeavesForksAndBackupsButNoBackupUndoesIt(@TempDir Path folder) {
    TestSession<String, String> session = notes().send("secret");
    Operations operations = kit.scenario().holdfast().operations();
    StoreLocation backup = StoreLocation.of(folder.resolve("backup"));
    operations
        .withStore(store -> store.backup(folder.resolve("backup"), copied -> {}))
        .toCompletableFuture()
        .join();
    operations.fork(session.id(), 1, "copy", "ops").toCompletableFuture().join();

    operations.erase(session.id()).toCompletableFuture().join();
    operations.withStore(store -> store.repair(backup, checked -> {})).toCompletableFuture().join();

    assertThat(session.status()).isEqualTo(SessionStatus.ERASED);
    assertThatThrownBy(session::state).isInstanceOf(SessionException.Erased.class);
    assertThat(session.named("copy").state().list("notes", String.class)).containsExactly("secret");
    try (Store old = Store.open(StoreSettings.at(backup), Access.READ)) {
      assertThat(
              new Archive(old)
                  .stateAt(session.id(), Long.MAX_VALUE)
                  .state()
                  .list("notes", String.class))
          .containsExactly("secret");
    }
  }

  @Test
  void aFlipInMemoryIsCaught() {
    TestSession<String, String> session = notes().send("a");
    Flip flip = session.flip(Memory.STATE, new Random(1)).orElseThrow();
    assertThat(session.send("b").reply()).isEqualTo("a b");
    await().until(() -> !kit.scenario().receipts().isEmpty());
    assertThat(kit.scenario().receipts().get(0).flips()).containsExactly(flip);
  }

  @Test
  void aFlipInStorageIsRepaired() {
    TestSession<String, String> session = notes().send("a");
    try (StorageFaults faults = kit.scenario().storageFaults()) {
      faults.flip(Row.event(session.id().streamId(), 1), "event_payload", 12, 3);
    }
    kit.scenario().crash();
    await()
        .ignoreException(SessionException.Quarantined.class)
        .until(() -> session.reply().equals("a"));
    assertThat(kit.scenario().receipts().get(0).summary()).contains("event_payload byte 12 bit 3");
  }

  @Test
  void aProbeHearsSessionEventsAndAWaitingTurnCanBeCancelled() {
    TestProbe<SessionEvent.TurnEnded> probe = kit.actors().createTestProbe();
    kit.actors()
        .system()
        .eventStream()
        .tell(new EventStream.Subscribe<>(SessionEvent.TurnEnded.class, probe.ref()));
    notes().send("wait").cancel();
    assertThat(probe.receiveMessage().failed()).isTrue();
  }

  @Test
  void aTestCanResolveAnEffectAndDenyAnApproval() {
    ScriptedTool<String, String> pay =
        kit.scenario()
            .tool(
                "pay",
                order -> {
                  throw new OutcomeUnknownException("the line dropped", null);
                });
    TestSession<String, String> session =
        kit.scenario()
            .deploy(
                "shop",
                String.class,
                String.class,
                () ->
                    (turn, order) ->
                        turn.awaitApproval("ship", turn.effect("pay", order, String.class, pay))
                            .comment())
            .send("A-17");
    assertThat(session.status()).isEqualTo(SessionStatus.IN_DOUBT);
    assertThat(session.resolve(new Resolution.Happened("paid")).pending().get(0).input().asText())
        .isEqualTo("paid");
    assertThatThrownBy(session.deny()::reply).hasMessageContaining("ship was denied");
    assertThat(pay.deliveries()).hasSize(1);
  }
}
