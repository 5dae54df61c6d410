package dev.holdfast.app.demo;

import com.sun.net.httpserver.HttpServer;
import dev.holdfast.operator.admin.Views;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/** Stands for a payment provider. It removes no duplicates, so it sees all that was really sent. */
final class Receiver implements AutoCloseable {
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final List<String> keys = new CopyOnWriteArrayList<>();
  private final List<Long> amounts = new CopyOnWriteArrayList<>();

  Receiver() throws IOException {
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            amounts.add(Views.JSON.readTree(exchange.getRequestBody()).path("amount").asLong());
            keys.add(exchange.getRequestHeaders().getFirst("Idempotency-Key"));
            exchange.sendResponseHeaders(204, -1);
          }
        });
    server.start();
  }

  URI url() {
    return URI.create("http://localhost:" + server.getAddress().getPort() + "/");
  }

  int deliveries() {
    return keys.size();
  }

  int duplicates() {
    return keys.size() - Set.copyOf(keys).size();
  }

  List<Long> amounts() {
    return List.copyOf(amounts);
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
