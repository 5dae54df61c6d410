package dev.holdfast.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import dev.holdfast.persistence.concurrent.Futures;
import dev.holdfast.persistence.testing.Backend;
import dev.holdfast.session.AgentDefinition;
import dev.holdfast.session.EmbeddedHoldfast;
import dev.holdfast.session.HoldfastSetup;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import org.apache.pekko.http.javadsl.Http;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Requests and replies go through the sessions' own mapping. */
class CodecTest {
  static final class Sku {
    private final String code;

    Sku(String code) {
      this.code = code;
    }

    @Override
    public String toString() {
      return code;
    }
  }

  record Item(Sku sku, Optional<String> note, ChronoUnit every, int count) {}

  @Test
  void anOptionalAnEnumAndAUsersModuleWorkAsTheyDoEmbedded(@TempDir Path folder) {
    SimpleModule skus =
        new SimpleModule()
            .addSerializer(Sku.class, ToStringSerializer.instance)
            .addDeserializer(
                Sku.class,
                new JsonDeserializer<>() {
                  @Override
                  public Sku deserialize(JsonParser in, DeserializationContext context)
                      throws IOException {
                    return new Sku(in.getText());
                  }
                });
    try (EmbeddedHoldfast node =
        EmbeddedHoldfast.start(
            Backend.H2.create(folder).config(), HoldfastSetup.defaults().withJacksonModule(skus))) {
      AgentDefinition<Item, Item> echo =
          AgentDefinition.of("echo", Item.class, Item.class, (turn, item) -> item);
      OperatorRoutes routes =
          new OperatorRoutes(node.system(), Shop.TOKEN)
              .acceptTurns(echo, node.holdfast().register(echo));
      int port =
          Futures.join(Http.get(node.system()).newServerAt("127.0.0.1", 0).bind(routes.api()))
              .localAddress()
              .getPort();
      Caller api =
          new Caller(
              URI.create("http://127.0.0.1:" + port),
              Map.of("Authorization", "Bearer " + Shop.TOKEN, "Idempotency-Key", "k"));
      String item = "{\"sku\":\"A-17\",\"note\":\"gift\",\"every\":\"HALF_DAYS\",\"count\":2}";

      assertThat(
              api.post("/api/sessions/echo/a/turns", "{\"request\":" + item + "}")
                  .json()
                  .path("reply"))
          .isEqualTo(Caller.parse(item));
      assertThat(
              api.post(
                      "/api/sessions/echo/b/turns",
                      "{\"request\":" + item.replace("2", "2.5") + "}")
                  .error())
          .startsWith("400")
          .contains("count");
    }
  }
}
