package dev.holdfast.app;

import dev.holdfast.session.Agent;
import dev.holdfast.session.EmbeddedHoldfast;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

public class Refunds {
  static final Agent<String, String> AGENT =
      (turn, order) -> {
        int cents = turn.step("price", order, Integer.class, Refunds::price);
        String payment = turn.effect("pay", cents, String.class, Refunds::pay);
        turn.step("pack", order, String.class, Refunds::pack);
        turn.state().append("refunded", order);
        return payment;
      };

  static int price(String order) {
    System.out.println("Looking up " + order);
    return 1999;
  }

  static String pay(int cents, String key) throws Exception {
    String line = "Paid " + cents + " cents under key " + key + "\n";
    Files.writeString(
        Path.of("payments.txt"), line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    return "Refunded " + cents + " cents";
  }

  static String pack(String order) throws InterruptedException {
    System.out.println("Packing. Stop me with: kill -9 " + ProcessHandle.current().pid());
    Thread.sleep(Long.getLong("seconds", 30) * 1000);
    return "Packed " + order;
  }

  public static void main(String[] arguments) {
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "warn");
    try (EmbeddedHoldfast node = EmbeddedHoldfast.start(Path.of("holdfast-data"))) {
      var refunds = node.holdfast().register("refunds", String.class, String.class, AGENT);
      var reply = refunds.get("ann").ask("request-1", "order-17");
      System.out.println(reply.toCompletableFuture().join());
    }
  }
}
