package dev.holdfast.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.persistence.testing.TestDatabase;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/** Pays by a row in PostgreSQL, through a relay that loses the server's answer to the COMMIT. */
record JdbcPayments(TestDatabase database) {
  static final List<String> FAULTS = List.of("close", "reset", "cut-body", "silence");

  JdbcPayments {
    database.update("CREATE TABLE payment (name VARCHAR)");
  }

  List<String> paid() {
    return database.query(String.class, "SELECT name FROM payment");
  }

  String pay(String fault, String order, Duration timeout) throws IOException {
    try (ServerSocket relay = openRelay(fault)) {
      return payAt(relay.getLocalPort(), order, timeout);
    }
  }

  /** It takes one connection. */
  ServerSocket openRelay(String fault) throws IOException {
    ServerSocket relay = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    new Thread(() -> relay(relay, fault)).start();
    return relay;
  }

  DataSource sourceAt(int port, Duration timeout) {
    DriverManagerDataSource source =
        new DriverManagerDataSource(database.url().replaceFirst("//[^/]*", "//127.0.0.1:" + port));
    Properties settings = new Properties();
    settings.putAll(Map.of("socketTimeout", "" + timeout.toSeconds(), "sslmode", "disable"));
    source.setConnectionProperties(settings);
    return source;
  }

  String payAt(int port, String order, Duration timeout) {
    DataSource source = sourceAt(port, timeout);
    return new TransactionTemplate(new DataSourceTransactionManager(source))
        .execute(transaction ->
            new JdbcTemplate(source)
                .queryForObject(
                    "INSERT INTO payment VALUES (?) RETURNING 'paid'", String.class, order));
  }

  private void relay(ServerSocket relay, String fault) {
    URI server = URI.create(database.url().substring("jdbc:".length()));
    AtomicBoolean committing = new AtomicBoolean();
    try (Socket client = relay.accept();
        Socket upstream = new Socket(server.getHost(), server.getPort())) {
      new Thread(() -> forward(client, upstream, committing)).start();
      byte[] bytes = new byte[8192];
      for (int count; (count = upstream.getInputStream().read(bytes)) > 0; ) {
        if (!committing.get() || fault.equals("200")) {
          client.getOutputStream().write(bytes, 0, count);
        } else if (!fault.equals("silence")) {
          client.getOutputStream().write(bytes, 0, fault.equals("cut-body") ? 7 : 0);
          client.setSoLinger(fault.equals("reset"), 0);
          return;
        }
      }
    } catch (IOException e) {
      // One side has closed its connection.
    }
  }

  private static void forward(Socket client, Socket upstream, AtomicBoolean committing) {
    try (upstream) {
      byte[] bytes = new byte[8192];
      for (int count; (count = client.getInputStream().read(bytes)) > 0; ) {
        committing.compareAndSet(false, new String(bytes, 0, count, UTF_8).contains("COMMIT\0"));
        upstream.getOutputStream().write(bytes, 0, count);
      }
    } catch (IOException e) {
      // One side has closed its connection.
    }
  }
}
