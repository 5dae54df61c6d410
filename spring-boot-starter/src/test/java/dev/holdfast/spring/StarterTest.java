package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.persistence.testing.TestDatabase;
import dev.holdfast.session.Agent;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.Call;
import dev.holdfast.session.ContextCarrier;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.Holdfast;
import dev.holdfast.session.Session;
import dev.holdfast.session.Sessions;
import dev.holdfast.session.Transactions;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.MDC;
import org.springframework.boot.Banner;
import org.springframework.boot.actuate.health.HealthEndpoint;
import org.springframework.boot.actuate.health.Status;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;

/** Whole applications, on the oldest Spring Boot that the starter supports. */
class StarterTest {
  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  @TempDir Path folder;

  /** Jackson cannot map it without the application's module. */
  public static final class Sku {
    private final String code;

    Sku(String code) {
      this.code = code;
    }

    @Override
    public String toString() {
      return code;
    }
  }

  @EnableAutoConfiguration
  static class Shop {
    @Bean
    Agent<Sku, List<String>> orders() {
      return (turn, sku) ->
          List.of(
              sku.toString(),
              String.valueOf(TENANT.get()),
              turn.effect(
                  Call.of("log", String.class).withTimeout(Duration.ofMinutes(1)),
                  "",
                  (_, _) -> MDC.get("holdfast.session") + " " + MDC.get("holdfast.turn")));
    }

    @Bean
    AgentDefinition<String, Integer> ledger(Transactions transactions, JdbcTemplate jdbc) {
      return AgentDefinition.of(
          "books",
          String.class,
          Integer.class,
          (turn, entry) ->
              turn.transaction(
                  "write",
                  transactions,
                  entry,
                  Integer.class,
                  (_, text) -> {
                    int rows = jdbc.update("INSERT INTO ledger VALUES (?)", text);
                    if (text.equals("bad")) {
                      throw new IllegalStateException("Refused");
                    }
                    return rows;
                  }));
    }

    @Bean
    Module skus() {
      return new SimpleModule()
          .addSerializer(
              Sku.class, com.fasterxml.jackson.databind.ser.std.ToStringSerializer.instance)
          .addDeserializer(
              Sku.class,
              new JsonDeserializer<Sku>() {
                @Override
                public Sku deserialize(JsonParser in, DeserializationContext context)
                    throws IOException {
                  return new Sku(in.getText());
                }
              });
    }

    @Bean
    ContextCarrier tenant() {
      return ContextCarrier.of("tenant", TENANT);
    }
  }

  /** Its pool is made after the node, so Spring would close it first. */
  @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
  static class OwnNode {
    @Bean
    EmbeddedHoldfast node(Environment environment) {
      return EmbeddedHoldfast.start(Path.of(environment.getRequiredProperty("folder")));
    }

    @Bean
    com.zaxxer.hikari.HikariDataSource pool(EmbeddedHoldfast unused) {
      var pool = new com.zaxxer.hikari.HikariDataSource();
      pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
      return pool;
    }
  }

  private static ConfigurableApplicationContext start(Class<?> application, String... properties) {
    return new SpringApplicationBuilder(application)
        .bannerMode(Banner.Mode.OFF)
        .properties(properties)
        .run();
  }

  @Test
  void agentsRunWithTheApplicationsModulesContextActuatorAndConsole() throws Exception {
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    try (var context =
            start(
                Shop.class,
                "holdfast.store.url=" + folder,
                "holdfast.sessions.askTimeout=45s",
                "holdfast.console.enabled=true",
                "holdfast.console.port=" + port,
                "holdfast.console.token=a-token-for-the-tests",
                "holdfast.http.tokens.ann.secret=the-token-of-a-viewer",
                "holdfast.http.tokens.ann.roles=call,view",
                "management.endpoints.jmx.exposure.include=health",
                "spring.jmx.enabled=true");
        HttpClient http = HttpClient.newHttpClient()) {
      TENANT.set("acme");
      JsonNode reply =
          Futures.join(
              context
                  .getBean(Holdfast.class)
                  .sessions("orders", Sku.class, JsonNode.class)
                  .get("ann")
                  .ask("1", new Sku("A-1")));
      TENANT.remove();

      assertThat(reply).hasToString("[\"A-1\",\"acme\",\"orders/ann 1\"]");
      assertThat(
              context
                  .getBean(EmbeddedHoldfast.class)
                  .system()
                  .settings()
                  .config()
                  .getDuration("holdfast.sessions.ask-timeout"))
          .hasSeconds(45);
      assertThat(context.getBean(HealthEndpoint.class).healthForPath("holdfast").getStatus())
          .isEqualTo(Status.UP);
      await()
          .until(() ->
              context
                      .getBean(MeterRegistry.class)
                      .counter("holdfast.turns", "agent", "orders", "outcome", "replied")
                      .count()
                  == 1);
      HttpRequest.Builder list =
          HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/api/sessions"));
      assertThat(http.send(list.build(), HttpResponse.BodyHandlers.ofString()).statusCode())
          .isEqualTo(401);
      assertThat(
              http.send(
                      list.header("Authorization", "Bearer the-token-of-a-viewer").build(),
                      HttpResponse.BodyHandlers.ofString())
                  .body())
          .contains("orders/ann");
    }
  }

  @Test
  void theApplicationsPostgresqlHoldsTheStoreAndItsTransactionsAreJoined() {
    Assumptions.assumeTrue(Backend.available().contains(Backend.POSTGRESQL));
    TestDatabase database = Backend.POSTGRESQL.create(folder);
    database.update("CREATE TABLE ledger (entry TEXT)");
    try (var context = start(Shop.class, "spring.datasource.url=" + database.url())) {
      Session<String, Integer> books =
          context
              .getBean(Holdfast.class)
              .sessions("books", String.class, Integer.class)
              .get("main");

      assertThat(Futures.join(books.ask("1", "good"))).isEqualTo(1);
      assertThatThrownBy(() -> Futures.join(books.ask("2", "bad"))).hasMessageContaining("Refused");
    }
    assertThat(database.query(String.class, "SELECT entry FROM ledger")).containsExactly("good");
    assertThat(database.query(String.class, "SELECT DISTINCT persistence_id FROM event_journal"))
        .containsExactly("session:books/main");
  }

  @Test
  void aNodeThatIsAPlainBeanDrainsBeforeThePoolCloses() throws Exception {
    CountDownLatch paying = new CountDownLatch(5);
    List<Integer> written = new CopyOnWriteArrayList<>();
    try (var context = start(OwnNode.class, "folder=" + folder)) {
      JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
      NodeLifecycle lifecycle = context.getBean(NodeLifecycle.class);
      Sessions<String, Boolean> payers =
          context
              .getBean(Holdfast.class)
              .register(
                  "pay",
                  String.class,
                  Boolean.class,
                  (turn, order) ->
                      turn.effect(
                          "pay",
                          order,
                          Boolean.class,
                          (_, _) -> {
                            paying.countDown();
                            await().until(() -> !lifecycle.isRunning());
                            return written.add(jdbc.queryForObject("SELECT 1", Integer.class));
                          }));
      IntStream.range(0, 5).forEach(payer -> Futures.join(payers.get("p" + payer).submit("1", "")));
      paying.await();
    }

    assertThat(written).hasSize(5);
  }

  @Test
  void aMisspeltPropertyIsRefused() {
    assertThatThrownBy(() -> start(Shop.class, "holdfast.store.ulr=" + folder))
        .hasRootCauseMessage("Holdfast has no property holdfast.store.ulr");
  }

  @Test
  void seedsMakeItAClusterNode() {
    Config node =
        ConfigFactory.load(
            Settings.ofNode(
                Settings.read(
                    new org.springframework.mock.env.MockEnvironment()
                        .withProperty("holdfast.cluster.seeds", "a:1,b:2"))));

    assertThat(node.getStringList("pekko.cluster.seed-nodes"))
        .containsExactly("pekko://holdfast@a:1", "pekko://holdfast@b:2");
    assertThat(node.getBoolean("holdfast.single-node")).isFalse();
  }
}
