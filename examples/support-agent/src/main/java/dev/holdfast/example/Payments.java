package dev.holdfast.example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/**
 * Stands in for a payment provider. It writes a line for each request, and pays once for each key.
 */
@Component
public final class Payments implements AutoCloseable {
  private final Path file;
  private final Duration delay;
  private volatile boolean closed;

  Payments(
      @Value("${payments.file:payments.txt}") String file,
      @Value("${payments.delay-millis:5000}") long delayMillis) {
    this.file = Path.of(file);
    this.delay = Duration.ofMillis(delayMillis);
  }

  /** Answers some time after it has paid, which leaves time for a kill. */
  public String refund(String order, String key) throws IOException, InterruptedException {
    pay(order, key);
    Thread.sleep(delay);
    if (closed) {
      throw new IOException("The client was closed");
    }
    return "Order " + order + " is refunded";
  }

  private synchronized void pay(String order, String key) throws IOException {
    boolean known = Files.exists(file) && Files.readString(file).contains(key);
    Files.writeString(
        file,
        (known ? "repeated " : "paid ") + order + " " + key + "\n",
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
  }

  @Override
  public void close() {
    closed = true;
  }
}
