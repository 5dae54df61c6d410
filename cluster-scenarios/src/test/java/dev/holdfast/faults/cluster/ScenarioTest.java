package dev.holdfast.faults.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.faults.cluster.checker.Judgement;
import dev.holdfast.faults.cluster.faults.DatabaseServer;
import dev.holdfast.faults.cluster.history.History;
import dev.holdfast.faults.cluster.node.Moment;
import dev.holdfast.faults.cluster.node.NodeMain;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@EnabledIfSystemProperty(named = "holdfast.tier", matches = ".+")
class ScenarioTest {
  private Servers servers;

  @BeforeAll
  void start() {
    servers = Servers.forAskedTier();
  }

  @AfterAll
  void stop() {
    if (servers != null) {
      servers.close();
    }
  }

  @AfterEach
  void noNodeIsLeft() {
    assertThat(
            ProcessHandle.current()
                .children()
                .filter(child -> child.info().command().orElse("").endsWith("java")))
        .isEmpty();
  }

  @Test
  void theSupervisorIsKilledInsideARepair() throws IOException {
    assertValid(
        servers.run(
            new Plan(1, Plan.Fault.KILL, Moment.REPAIR_UNCOMMITTED), NodeMain.class, "short-kill"));
  }

  @Test
  void anOwnerFreezesWithAnEffectInFlightDuringARepair() throws IOException {
    assertValid(
        servers.run(
            new Plan(2, Plan.Fault.SHORT_FREEZE, Moment.EFFECT_SENT),
            NodeMain.class,
            "short-freeze"));
  }

  @Test
  void withNoFaultNothingIsViolatedAndNothingIsProved() throws IOException {
    Trial trial =
        servers.run(
            new Plan(3, Plan.Fault.NONE, Moment.REPAIR_PLANNED), NodeMain.class, "no-fault");

    assertThat(trial.judgement())
        .isEqualTo(new Judgement(List.of(), List.of("no fault overlapped a repair")));
    assertThat(trial.history().repairs()).hasSize(5);
  }

  @Test
  void aRunThatBreaksOffIsUnknownAndLeavesNoProcess() throws IOException {
    DatabaseServer stubborn =
        new DatabaseServer() {
          @Override
          public String newDatabase() {
            return servers.primary.newDatabase();
          }

          @Override
          public ProcessHandle process() {
            return servers.primary.process();
          }

          @Override
          public void crashAndRestart() {}
        };

    Trial trial =
        new Scenario(stubborn, servers.mirror)
            .run(
                new Plan(4, Plan.Fault.DATABASE_RESTART, Moment.REPAIR_UNCOMMITTED),
                Servers.OUTPUT.resolve("broken-off"));

    assertThat(trial.judgement().validity()).isEqualTo(Judgement.Validity.UNKNOWN);
    assertThat(trial.judgement().toString()).contains("The database did not restart");
    assertThat(trial.folder().resolve("timeline.html")).exists();
  }

  private static void assertValid(Trial trial) throws IOException {
    assertThat(trial.judgement().validity()).as("%s", trial).isEqualTo(Judgement.Validity.VALID);
    assertThat(trial.history().repairs()).hasSize(5);
    assertThat(History.parse(Files.readString(trial.folder().resolve("history.jsonl"))))
        .isEqualTo(trial.history());
  }
}
