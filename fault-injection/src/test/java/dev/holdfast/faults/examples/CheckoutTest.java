package dev.holdfast.faults.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.faults.kit.HoldfastKit;
import dev.holdfast.faults.kit.ScriptedTool;
import dev.holdfast.faults.kit.TestSession;
import dev.holdfast.session.Agent;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.holdfast.session.langchain4j.ToolPolicy;
import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.model.chat.ChatModel;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The manual's shorter examples. */
class CheckoutTest {
  @RegisterExtension final HoldfastKit kit = new HoldfastKit();

  static Agent<String, String> checkout(ScriptedTool<String, String> payments) {
    Call<String> charge =
        Call.of("charge", String.class)
            .withTimeout(Duration.ofSeconds(30))
            .withRetries(3, Duration.ofMillis(200))
            .whenInDoubt(InDoubt.askProvider(payments::lookup));
    return (turn, order) -> turn.effect(charge, order, payments);
  }

  @Test
  void anOrderIsChargedOnceWhereverItCrashes() throws Exception {
    kit.crashEverywhere(scenario -> {
      ScriptedTool<String, String> payments = scenario.tool("payments", order -> "paid");
      TestSession<String, String> session =
          scenario.deploy("checkout", String.class, String.class, () -> checkout(payments));

      assertThat(session.send("A-17").reply()).isEqualTo("paid");
      assertThat(payments.performed()).containsExactly("A-17");
    });
  }

  record OrderTools(Calls.Tool<String, String> warehouse) {
    @Tool("Has the warehouse look for an order")
    public String findOrder(
        @P(name = "id", value = "The order's id") String id, InvocationParameters parameters)
        throws Exception {
      return warehouse.run(id, DurableChat.idempotencyKey(parameters));
    }
  }

  @Test
  void aChatToolGetsItsKeyAndWaitsForApproval() {
    ScriptedTool<String, String> warehouse = kit.scenario().tool("warehouse", id -> "found");
    ChatModel model = new ScriptedModel();
    DurableChat chat =
        DurableChat.builder(model)
            .systemMessage("You help customers with their orders.")
            .tools(new OrderTools(warehouse))
            .policy(
                "findOrder", ToolPolicy.effect().withApproval().whenInDoubt(InDoubt.sendAgain()))
            .build();

    TestSession<String, String> session =
        kit.scenario()
            .deploy("support", String.class, String.class, () -> chat)
            .send("Where is A-17?");
    assertThat(warehouse.deliveries()).isEmpty();
    assertThat(session.approve().reply()).isEqualTo("REFUND");
    assertThat(warehouse.deliveries(warehouse.deliveries().get(0).key())).isOne();
  }
}
