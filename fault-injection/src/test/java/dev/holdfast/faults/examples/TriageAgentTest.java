package dev.holdfast.faults.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.faults.kit.HoldfastKit;
import dev.holdfast.faults.kit.Scenario;
import dev.holdfast.faults.kit.ScriptedTool;
import dev.holdfast.faults.kit.TestSession;
import dev.holdfast.session.Sessions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TriageAgentTest {
  @RegisterExtension final HoldfastKit kit = new HoldfastKit();

  private static void nightlyRefund(Scenario scenario) throws SQLException {
    ScriptedTool<String, Long> vendor = scenario.tool("vendor", question -> 100L);
    DataSource database = scenario.database("CREATE TABLE ledger (cents BIGINT)");
    Sessions<String, Long> specialists =
        scenario
            .deploy("specialist", String.class, Long.class, () -> TriageAgent.specialist(vendor))
            .sessions();
    TestSession<String, String> triage =
        scenario.deploy(
            "triage", String.class, String.class, () -> new TriageAgent(specialists, database));

    triage.schedule("nightly", TriageAgent.NIGHTLY, "Review the backlog");
    Instant firing = scenario.schedules().get(0).next();
    scenario.advance(Duration.between(scenario.now(), firing));
    assertThat(triage.send("Any news?").reply())
        .isEqualTo("Your refund of 300 cents awaits approval");
    triage.approve();

    assertThat(vendor.performed()).hasSize(3);
    try (Connection connection = database.getConnection();
        Statement query = connection.createStatement();
        ResultSet rows = query.executeQuery("SELECT SUM(cents) FROM ledger")) {
      assertThat(rows.next() ? rows.getLong(1) : 0).isEqualTo(300);
    }
  }

  @Test
  void theNightlyRefundIsBooked() throws SQLException {
    nightlyRefund(kit.scenario());
  }

  @Test
  @Tag("long")
  void theNightlyRefundIsBookedOnceWhereverItCrashes() throws Exception {
    assertThat(kit.crashEverywhere(TriageAgentTest::nightlyRefund))
        .contains(
            "before transaction book commits",
            "after effect assess is sent",
            "after the commit of entry 60");
  }

  @Test
  void theAgentIsUnder150Lines() throws IOException {
    assertThat(
            Files.readAllLines(
                Path.of("src/test/java/dev/holdfast/faults/examples/TriageAgent.java")))
        .hasSizeBetween(1, 149);
  }
}
