package dev.holdfast.session.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.type.TypeReference;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A value comes back as it went or is refused, and JSON is never read as something else. */
@SuppressWarnings({
  "UnusedMethod",
  "UnusedVariable",
  "EffectivelyPrivate",
  "JavaUtilDate"
}) // Jackson uses these members.
class HonestValuesTest {
  private final ValueCodec codec = new ValueCodec(List.of(), 1 << 20);

  static final class Fluent {
    private long cents = 0;

    static Fluent of(long cents) {
      Fluent money = new Fluent();
      money.cents = cents;
      return money;
    }

    long cents() {
      return cents;
    }
  }

  static class Animal {
    public String name = "cat";
  }

  static final class Dog extends Animal {
    public int tricks = 3;
  }

  static final class ReadOnly {
    private long cents;

    @JsonProperty(access = JsonProperty.Access.READ_ONLY)
    public long getCents() {
      return cents;
    }
  }

  static final class Tidy {
    private final String text;
    private final int length;
    private transient int reads = 0;
    @JsonIgnore private Object cache;

    @JsonCreator
    Tidy(@JsonProperty("text") String text) {
      this.text = text;
      this.length = text.length();
    }

    public String getText() {
      cache = ++reads;
      return text;
    }

    public boolean isEmpty() {
      return length == 0;
    }
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
  @JsonSubTypes({@JsonSubTypes.Type(Flight.class), @JsonSubTypes.Type(Hotel.class)})
  sealed interface Leg {}

  record Flight(String city) implements Leg {}

  record Hotel(String city) implements Leg {}

  record Box<T>(T content) {}

  record Untyped(Object content) {}

  record Point(int x, int y) {}

  record Money(long cents, String note) {}

  record Aliased(@JsonAlias("cents") long amountCents, String note) {}

  record Dropped(long cents) {}

  static Type type(TypeReference<?> reference) {
    return reference.getType();
  }

  private Object read(String json, Type type) {
    return codec.decode(json.replace('\'', '"').getBytes(UTF_8), type);
  }

  private void refused(Object value, Type type, String... words) {
    assertThatThrownBy(() -> codec.encode("It", value, type))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(words)
        .hasMessageNotContaining("4200");
  }

  @Test
  void aFieldThatJsonLeavesOutIsRefusedByNameWhereverItIs() {
    String field = "field cents of " + Fluent.class.getName();
    Fluent money = Fluent.of(4200);
    refused(money, Fluent.class, field);
    refused(money, Object.class, field);
    refused(new Box<>(List.of(money)), type(new TypeReference<Box<List<Fluent>>>() {}), field);
    for (Object value :
        List.of(
            money,
            Map.of("a", money),
            Optional.of(money),
            new Box<>(money),
            new Fluent[] {money})) {
      assertThatThrownBy(() -> codec.encode("State", value)).hasMessageContaining(field);
      assertThatThrownBy(() -> codec.encodeArguments("pay", value)).hasMessageContaining(field);
      assertThatThrownBy(() -> codec.encodeForReader("A signal", value))
          .hasMessageContaining(field);
    }
    assertThatThrownBy(
            () -> codec.checkType("A result", type(new TypeReference<List<Fluent>>() {})))
        .hasMessageContaining(field);
    assertThatThrownBy(() -> read("{}", Fluent.class)).hasMessageContaining(field);
  }

  @Test
  void otherLossesAreRefused() {
    ReadOnly readOnly = new ReadOnly();
    readOnly.cents = 4200;
    refused(readOnly, ReadOnly.class, "field cents", "changed");
    refused(new Dog(), Animal.class, Dog.class.getName(), "@JsonTypeInfo");
    refused(new Untyped(new Point(1, 2)), Untyped.class, "field content", Point.class.getName());
    refused(
        Map.of(new Point(1, 2), "a"),
        type(new TypeReference<Map<Point, String>>() {}),
        "Key deserializer");
    refused(Map.of("a", new BigDecimal("0.12345678901234567890123")), Object.class, "BigDecimal");
    refused(
        new TreeSet<>(Comparator.<String>reverseOrder()),
        type(new TypeReference<SortedSet<String>>() {}),
        "TreeSet");
    refused(
        java.sql.Timestamp.from(Instant.ofEpochSecond(1, 1)),
        java.sql.Timestamp.class,
        "Timestamp");
    refused((Runnable) () -> {}, Runnable.class, "Runnable");
    assertThatThrownBy(() -> codec.encode("State", Map.of(new Point(1, 2), "a")))
        .hasMessageContaining("key deserializer");
  }

  @Test
  void ordinaryValuesPass() {
    List<Object> values =
        List.of(
            new Tidy("text"),
            new Animal(),
            new Money(1, null),
            new Box<>(new Point(1, 2)),
            Instant.now(),
            ZonedDateTime.now(ZoneId.of("Asia/Tokyo")),
            java.time.OffsetDateTime.now(ZoneOffset.ofHours(2)),
            ZoneId.of("Europe/Paris"),
            java.time.LocalDate.EPOCH,
            ChronoUnit.FOREVER.getDuration(),
            ChronoUnit.DAYS,
            UUID.randomUUID(),
            URI.create("a:b"),
            Locale.GERMANY,
            new BigDecimal("1.500"),
            BigInteger.TEN.pow(40),
            Double.NaN,
            -0.0,
            0.1f,
            'c',
            (short) 1,
            new int[] {1},
            new java.util.Date(5),
            new AtomicLong(3),
            OptionalLong.of(3),
            Path.of("/a/b"),
            java.util.Currency.getInstance("EUR"),
            Set.of(new Point(1, 2), new Point(2, 1)),
            Map.of(7, Set.of(1L, 2L), 8, Set.of()),
            Map.of(ChronoUnit.DAYS, Instant.EPOCH));
    for (Object value : values) {
      assertThat(codec.encode("State", value).read())
          .isEqualTo(codec.encode("A reply", value, Object.class).read());
      assertThat(codec.matches(value, codec.encodeArguments("pay", value))).isTrue();
    }
    assertThat(
            codec.<Tidy>decode(codec.encode("", new Tidy("text"), Tidy.class), Tidy.class).length)
        .isEqualTo(4);
  }

  @Test
  void typeIdsSurviveInContainersWithOrWithoutADeclaredType() {
    Leg hotel = new Hotel("Oslo");
    Map.of(
            type(new TypeReference<List<Leg>>() {}),
            List.of(new Flight("Oslo"), hotel),
            type(new TypeReference<Set<Leg>>() {}),
            Set.of(new Flight("Oslo"), hotel),
            type(new TypeReference<Map<String, List<Leg>>>() {}),
            Map.of("a", List.of(hotel)),
            type(new TypeReference<Optional<Leg>>() {}),
            Optional.of(hotel),
            type(new TypeReference<Box<Leg>>() {}),
            new Box<>(hotel),
            Leg.class,
            hotel)
        .forEach((type, value) -> {
          assertThat(codec.<Object>decode(codec.encode("", value, type), type)).isEqualTo(value);
          assertThat(codec.<Object>decode(codec.encode("", value), type)).isEqualTo(value);
        });
    assertThat(
            codec.matches(
                List.of(new Flight("Oslo")), codec.encodeArguments("book", List.of(hotel))))
        .isFalse();
  }

  record Slots(BitSet taken) {}

  record Headers(Map<String, String> byName) {}

  static final class Getters {
    private final boolean isVip;
    private final String label;

    Getters(boolean isVip, String label) {
      this.isVip = isVip;
      this.label = label;
    }

    public boolean isVip() {
      return isVip;
    }

    @JsonIgnore
    public String getLabel() {
      return label;
    }
  }

  record Tree(String id, Set<Tree> below) {}

  @Test
  void stateThatOnlyTheJdkCanSeeIsNotLost() {
    refused(new Slots(BitSet.valueOf(new long[] {8})), Slots.class, "taken");
    Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    refused(new Headers(headers), Headers.class, "byName");
    assertThatThrownBy(() -> codec.checkType("The result", Getters.class))
        .hasMessageContaining("@JsonCreator");
  }

  @Test
  void deepAndLargeSetsAreComparedElementByElement() {
    Tree tree = new Tree("leaf", Set.of());
    for (int depth = 0; depth < 60; depth++) {
      tree = new Tree("node", Set.of(tree));
    }
    String json = new String(codec.encode("", tree, Tree.class).read(), UTF_8);
    assertThatThrownBy(() -> read(json.replace("id", "name"), Tree.class))
        .hasMessageContaining("nothing fills");
    String many =
        IntStream.range(0, 20_000)
            .mapToObj(n -> "{'a':" + -n + ",'cents':" + n + ",'note':'n'}")
            .collect(Collectors.joining(",", "[", "]"));
    assertThat((Set<?>) read(many, type(new TypeReference<Set<Dropped>>() {}))).hasSize(20_000);
    assertThat((Set<?>) read(many, type(new TypeReference<Set<Aliased>>() {}))).hasSize(20_000);
  }
}
