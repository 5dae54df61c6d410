package dev.holdfast.session.internal.json;

import static dev.holdfast.session.internal.json.HonestValuesTest.type;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.type.TypeReference;
import dev.holdfast.session.internal.json.HonestValuesTest.Aliased;
import dev.holdfast.session.internal.json.HonestValuesTest.Box;
import dev.holdfast.session.internal.json.HonestValuesTest.Dropped;
import dev.holdfast.session.internal.json.HonestValuesTest.Getters;
import java.lang.reflect.Type;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** JSON that is read by a type other than the one that wrote it. */
class ChangedTypesTest {
  private final ValueCodec codec = new ValueCodec(List.of(), 1 << 20);

  record Renamed(long amountCents, String note) {}

  @JsonInclude(JsonInclude.Include.NON_NULL)
  @JsonIgnoreProperties(ignoreUnknown = true)
  record Lenient(Long amountCents, String note) {}

  @JsonIgnoreProperties("cents")
  record Replaced(long points, String note) {}

  record Added(long cents, String note, int items) {}

  private Object read(String json, Type type) {
    return codec.decode(json.replace('\'', '"').getBytes(UTF_8), type);
  }

  @Test
  void jsonThatWouldBeReadAsSomethingElseDoesNotFit() {
    String money = "{'cents':4200,'note':'n'}";
    assertThatThrownBy(() -> read(money, Renamed.class))
        .hasMessageContainingAll("cents", "amountCents")
        .hasMessageNotContaining("4200");
    assertThatThrownBy(() -> read(money, Lenient.class)).hasMessageContaining("amountCents");
    assertThatThrownBy(() ->
            read("[{'content':" + money + "}]", type(new TypeReference<List<Box<Renamed>>>() {})))
        .hasMessageContaining("amountCents");
    assertThatThrownBy(() -> read("{'cents':42.5}", Dropped.class))
        .hasMessageContaining("another number");
    assertThatThrownBy(() -> read("{'cents':null}", Dropped.class)).hasMessageContaining("is null");
    assertThatThrownBy(() -> read("{'cents':''}", Dropped.class))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> read("9007199254740993", Double.class))
        .hasMessageContaining("another number");
    assertThatThrownBy(
            () -> read("{'hunter2':'x'}", type(new TypeReference<Map<String, Integer>>() {})))
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void addingDroppingOrDeclaringAChangeIsSafe() {
    String money = "{'cents':4200,'note':'n'}";
    assertThat(read(money, Added.class)).isEqualTo(new Added(4200, "n", 0));
    assertThat(read(money, Dropped.class)).isEqualTo(new Dropped(4200));
    assertThat(read(money, Aliased.class)).isEqualTo(new Aliased(4200, "n"));
    assertThat(read(money, Replaced.class)).isEqualTo(new Replaced(0, "n"));
    assertThat(read("{'cents':42.0}", Dropped.class)).isEqualTo(new Dropped(42));
    assertThat(read("[30,1,2,1]", type(new TypeReference<Set<Integer>>() {})))
        .isEqualTo(Set.of(1, 2, 30));
  }

  record Token(long expires) {
    public long getAge() {
      return System.nanoTime() - expires;
    }
  }

  record Mail(@JsonAlias("mail") String email) {
    Mail {
      email = email.toLowerCase(Locale.ROOT);
    }
  }

  record Nested(long amount, Replaced other) {}

  @Test
  void whatIsDerivedIgnoredOrAliasedIsNoChange() {
    assertThat(codec.<Token>decode(codec.encode("", new Token(1), Token.class), Token.class))
        .isEqualTo(new Token(1));
    assertThat(read("{'expires':1,'dropped':2}", Token.class)).isEqualTo(new Token(1));
    assertThat(read("{'mail':'A@b'}", Mail.class)).isEqualTo(new Mail("a@b"));
    assertThat(codec.encodeArguments("pay", new Getters(true, "x")).read())
        .asString(UTF_8)
        .isEqualTo("{\"vip\":true}");
  }

  @Test
  void aValueIsNeverReadByAGuess() {
    for (Class<?> type :
        List.of(Instant.class, java.time.Duration.class, ChronoUnit.class, Boolean.class)) {
      assertThatThrownBy(() -> read("7", type)).hasMessageContaining("guess");
    }
    assertThatThrownBy(() -> read("'2020-01-01T10:00'", java.time.LocalDate.class))
        .hasMessageContaining("time of day");
    assertThatThrownBy(() -> read("{'cents':5,'other':{'note':'n'}}", Nested.class))
        .hasMessageContaining("nothing reads property cents");
    assertThatThrownBy(
            () -> read("{'hunter2':1.5}", type(new TypeReference<Map<String, Integer>>() {})))
        .hasMessageNotContaining("hunter2");
  }
}
