package dev.holdfast.faults.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.faults.examples.RefundAgent.Order;
import dev.holdfast.faults.examples.RefundAgent.Request;
import dev.holdfast.faults.examples.RefundAgent.Shop;
import dev.holdfast.faults.kit.HoldfastKit;
import dev.holdfast.faults.kit.Scenario;
import dev.holdfast.faults.kit.ScriptedTool;
import dev.holdfast.faults.kit.TestSession;
import dev.holdfast.session.SessionStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RefundAgentTest {
  private static final Order ORDER = new Order("A-17", 80_000);

  @RegisterExtension final HoldfastKit kit = new HoldfastKit();

  @Test
  @Tag("long")
  void aLargeRefundIsPaidOnceWhereverItCrashes() throws Exception {
    List<String> boundaries =
        kit.crashEverywhere(scenario -> {
          ScriptedTool<Order, String> hold = scenario.tool("hold", order -> "held");
          ScriptedTool<Order, String> release = scenario.tool("release", order -> "released");
          ScriptedTool<Order, String> pay = scenario.tool("pay", order -> "payment-1");
          Shop shop = new Shop(id -> ORDER, hold, release, pay.honouringKeys());
          TestSession<Request, String> session =
              scenario.deploy(
                  "refunds",
                  Request.class,
                  String.class,
                  () -> new RefundAgent(new ScriptedModel(), shop));

          session.send(new Request("A-17", "It arrived broken")).approve();

          assertThat(session.reply()).isEqualTo("Refunded: payment-1");
          assertThat(pay.performed()).containsExactly(ORDER);
        });
    assertThat(boundaries)
        .contains(
            "before the commit of entry 1",
            "after the commit of entry 12",
            "before effect hold is sent",
            "after effect pay is sent");
  }

  @Test
  void aRefundThatNobodyApprovesIsReleased() {
    Scenario scenario = kit.scenario();
    ScriptedTool<Order, String> bank = scenario.tool("bank", order -> "done");
    ScriptedTool<Order, String> release = scenario.tool("release", order -> "released");
    Shop shop = new Shop(id -> ORDER, (order, key) -> "held", release, bank);
    TestSession<Request, String> session =
        scenario.deploy(
            "refunds",
            Request.class,
            String.class,
            () -> new RefundAgent(new ScriptedModel(), shop));

    session.send(new Request("A-17", "It arrived broken"));
    assertThat(session.status()).isEqualTo(SessionStatus.AWAITING_APPROVAL);
    scenario.crash();
    scenario.advance(Duration.ofDays(3));

    assertThatThrownBy(session::reply).hasMessageContaining("not answered in time");
    assertThat(release.performed()).containsExactly(ORDER);
    assertThat(bank.deliveries()).isEmpty();
  }

  @Test
  void theAgentIsUnderSixtyLines() throws IOException {
    assertThat(
            Files.readAllLines(
                    Path.of("src/test/java/dev/holdfast/faults/examples/RefundAgent.java"))
                .stream()
                .dropWhile(line -> !line.startsWith("public")))
        .hasSizeBetween(1, 59);
  }
}
