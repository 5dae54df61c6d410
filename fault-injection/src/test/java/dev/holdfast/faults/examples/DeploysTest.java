package dev.holdfast.faults.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.faults.kit.HoldfastKit;
import dev.holdfast.faults.kit.TestSession;
import dev.holdfast.persistence.Access;
import dev.holdfast.persistence.Store;
import dev.holdfast.persistence.StoreLocation;
import dev.holdfast.persistence.StoreSettings;
import dev.holdfast.session.Agent;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Divergence;
import dev.holdfast.session.SessionId;
import dev.holdfast.session.SessionStatus;
import dev.holdfast.session.State;
import dev.holdfast.session.Turn;
import dev.holdfast.session.archive.Archive;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** New code meets sessions that old code began. */
class DeploysTest {
  record Parcel(String address, int grams) {}

  record Name(String first, String last) {}

  @RegisterExtension final HoldfastKit kit = new HoldfastKit();
  private final List<String> screened = new CopyOnWriteArrayList<>();

  private String original(Turn turn, String address) {
    turn.step("weigh", new Parcel(address, 500), Integer.class, Parcel::grams);
    turn.awaitApproval("ship", address);
    return "shipped";
  }

  private String unmarked(Turn turn, String address) {
    turn.step("screen", address, Boolean.class, screened::add);
    return original(turn, address);
  }

  private String marked(Turn turn, String address) {
    if (turn.version("screening", 1) >= 1) {
      turn.step("screen", address, Boolean.class, screened::add);
    }
    return original(turn, address);
  }

  private static void splitName(State state) {
    Optional<String[]> parts = state.get("name", String.class).map(old -> old.split(" ", 2));
    parts.ifPresent(name -> state.put("name", new Name(name[0], name[1])));
  }

  private TestSession<String, String> deploy(Agent<String, String> agent) {
    return kit.scenario().deploy("shipping", String.class, String.class, () -> agent);
  }

  private Optional<Divergence> check(SessionId id, Agent<String, String> agent) {
    return kit.scenario()
        .archive()
        .check(id, AgentDefinition.of("shipping", String.class, String.class, agent));
  }

  @Test
  void anUnmarkedChangeDivergesUntilMatchingCodeIsBack() {
    TestSession<String, String> session = deploy(this::original).send("Elm Street");
    deploy(this::unmarked).approve();
    assertThat(session.status()).isEqualTo(SessionStatus.DIVERGED);
    assertThatThrownBy(session::reply)
        .hasMessageContaining("the record has step weigh, but the code asks for step screen");
    assertThat(screened).isEmpty();

    deploy(this::marked);
    assertThat(session.handle().ask("1", "Elm Street").toCompletableFuture().join())
        .isEqualTo("shipped");
  }

  @Test
  void aMarkerKeepsOldTurnsOnTheOldPathAndNewTurnsOnTheNew() {
    TestSession<String, String> session = deploy(this::original).send("Elm Street");
    assertThat(deploy(this::marked).approve().reply()).isEqualTo("shipped");
    assertThat(screened).isEmpty();

    session.send("Oak Street");
    kit.scenario().crash();
    assertThat(session.approve().reply()).isEqualTo("shipped");
    assertThat(screened).containsExactly("Oak Street");
    assertThat(check(session.id(), this::marked)).isEmpty();
  }

  @Test
  void aMigrationRunsOnce() {
    TestSession<String, String> session =
        deploy(
                (turn, name) -> {
                  turn.state().put("name", name);
                  return "saved";
                })
            .send("Ada Byron");
    deploy((turn, request) -> {
      turn.state().migrate(1, DeploysTest::splitName);
      return turn.state().get("name", Name.class).orElseThrow().last();
    });
    assertThat(session.send("who").reply()).isEqualTo("Byron");
    kit.scenario().crash();
    assertThat(session.send("who").reply()).isEqualTo("Byron");
  }

  @Test
  void theReplayerNamesTheFirstArgumentOrReplyThatDiffers() {
    SessionId id = deploy(this::original).send("Elm Street").approve().id();
    assertThat(check(id, this::original)).isEmpty();
    assertThat(
            check(
                id,
                (turn, address) ->
                    ""
                        + turn.step(
                            "weigh", new Parcel(address, 750), Integer.class, Parcel::grams)))
        .contains(
            new Divergence(
                "shipping/test",
                1,
                "1",
                "the input of step weigh differs at /grams",
                "500",
                "750"));
    assertThat(check(id, (turn, address) -> original(turn, address) + "!").orElseThrow().problem())
        .isEqualTo("the reply differs");
  }

  @Test
  void aStoreCanBeCheckedBeforeADeploy(@TempDir Path folder) {
    deploy(this::original).send("Elm Street");
    Path backup = folder.resolve("backup");
    kit.scenario()
        .holdfast()
        .operations()
        .withStore(store -> store.backup(backup, copied -> {}))
        .toCompletableFuture()
        .join();
    assertThat(
            divergences(
                backup, AgentDefinition.of("shipping", String.class, String.class, this::marked)))
        .isEmpty();
    assertThat(
            divergences(
                backup, AgentDefinition.of("shipping", String.class, String.class, this::unmarked)))
        .hasSize(1);
    assertThat(screened).isEmpty();
  }

  private static List<Divergence> divergences(Path backup, AgentDefinition<?, ?> newCode) {
    List<Divergence> found = new ArrayList<>();
    try (Store store = Store.open(StoreSettings.at(StoreLocation.of(backup)), Access.READ)) {
      Archive archive = new Archive(store);
      archive.forEach(
          null,
          newCode.name() + "/",
          session -> {
            if (session.status() != SessionStatus.ERASED) {
              archive.checkUnfinishedTurn(session.id(), newCode).ifPresent(found::add);
            }
          });
    }
    return found;
  }
}
