package dev.holdfast.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The README's example. */
class ReadmeTest {
  record Order(String id, long cents) {}

  static final class Orders {
    Order find(String id) {
      return new Order(id, 1200);
    }
  }

  static final class Payments {
    final List<String> keys = new CopyOnWriteArrayList<>();

    String refund(Order order, String idempotencyKey) {
      keys.add(idempotencyKey);
      return order.cents() + " cents";
    }
  }

  private final Orders orders = new Orders();
  private final Payments payments = new Payments();

  private String refund(Path folder) {
    Agent<String, String> agent =
        (turn, orderId) -> {
          Order order = turn.step("find-order", orderId, Order.class, orders::find);
          if (order.cents() > 50_000) {
            turn.awaitApproval("large-refund", order);
          }
          String refund = turn.effect("refund", order, String.class, payments::refund);
          turn.state().put("last-refund", refund);
          return "Refunded " + refund;
        };

    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(folder)) {
      var refunds = node.holdfast().register("refunds", String.class, String.class, agent);
      return refunds.get("customer-17").ask("request-1", "order-9").toCompletableFuture().join();
    }
  }

  @Test
  void runningItTwiceRefundsOnce(@TempDir Path folder) {
    assertThat(List.of(refund(folder), refund(folder))).containsOnly("Refunded 1200 cents");
    assertThat(payments.keys).hasSize(1);
  }
}
