package dev.holdfast.faults.examples;

import dev.holdfast.session.Agent;
import dev.holdfast.session.Call;
import dev.holdfast.session.Calls;
import dev.holdfast.session.InDoubt;
import dev.holdfast.session.Turn;
import dev.holdfast.session.langchain4j.DurableChat;
import dev.holdfast.session.langchain4j.ToolPolicy;
import dev.langchain4j.agent.tool.P;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.model.chat.ChatModel;
import java.time.Duration;

public final class RefundAgent implements Agent<RefundAgent.Request, String> {
  public record Request(String orderId, String message) {}

  public record Order(String id, long cents) {}

  public record Shop(
      Calls.Step<String, Order> find,
      Calls.Tool<Order, String> hold,
      Calls.Tool<Order, String> release,
      Calls.Tool<Order, String> pay) {
    @Tool("Looks up an order")
    public Order findOrder(@P(name = "id", value = "The order's id") String id) throws Exception {
      return find.run(id);
    }
  }

  private static final Call<String> PAY =
      Call.of("pay", String.class).whenInDoubt(InDoubt.sendAgain());

  private final DurableChat judge;
  private final Shop shop;

  public RefundAgent(ChatModel model, Shop shop) {
    this.shop = shop;
    this.judge =
        DurableChat.builder(model)
            .systemMessage("Answer REFUND if the order deserves one. Otherwise say why not.")
            .tools(shop)
            .policy("findOrder", ToolPolicy.readOnly())
            .build();
  }

  @Override
  public String run(Turn turn, Request request) {
    if (turn.state().get(request.orderId(), String.class).isPresent()) {
      return "Already refunded";
    }
    String verdict = judge.run(turn, "Order " + request.orderId() + ": " + request.message());
    if (!verdict.equals("REFUND")) {
      return verdict;
    }
    Order order = turn.step("find-order", request.orderId(), Order.class, shop.find());
    turn.effect("hold", order, String.class, shop.hold());
    turn.onFailure("release", order, shop.release());
    if (order.cents() > 50_000) {
      turn.awaitApproval("large-refund", order, Duration.ofDays(3));
    }
    String payment = turn.effect(PAY, order, shop.pay());
    turn.state().put(order.id(), payment);
    return "Refunded: " + payment;
  }
}
