package dev.holdfast.session.internal.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.session.internal.fold.SessionState;
import dev.holdfast.session.internal.record.Entry;
import dev.holdfast.session.internal.record.RecordCodec;
import dev.holdfast.session.internal.snapshot.Checkpoint;
import dev.holdfast.session.internal.snapshot.Checkpoints;
import dev.holdfast.session.internal.snapshot.SnapshotCodec;
import dev.holdfast.session.internal.state.Keys;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ValueCodecTest {
  private final ValueCodec codec = new ValueCodec(List.of(), 32 << 20);

  /** Through a record and a snapshot, as a stored value goes. */
  private <T> T stored(String key, Object value, java.lang.reflect.Type type, Class<T> raw) {
    Json json = codec.encode("A value", value);
    Entry.Signalled read =
        (Entry.Signalled)
            RecordCodec.decode(RecordCodec.encode(List.of(new Entry.Signalled("id", key, json))))
                .get(0);
    assertThat(read.name()).isEqualTo(key);
    SessionState state =
        ((Checkpoint)
                SnapshotCodec.decode(
                    SnapshotCodec.encode(
                        Checkpoints.base(
                            SessionState.EMPTY.withChunk(Keys.VALUE + key, read.value().read())))))
            .state();
    return raw.cast(codec.decode(state.chunk(Keys.VALUE + key), type));
  }

  @Test
  void everyStringRoundTripsAsValueKeyAndPropertyName() {
    Random random = new Random(5);
    String alphabet = "\0\r\n\"\\a\u007f\u0080\u00e9\u2028\ufeff\uffff\ud83d\ude00\ud800\udfff";
    for (int i = 0; i < 500; i++) {
      String text =
          random
              .ints(random.nextInt(6), 0, alphabet.length())
              .mapToObj(at -> alphabet.substring(at, at + 1))
              .collect(Collectors.joining());
      assertThat(stored(text, text, String.class, String.class)).isEqualTo(text);
      assertThat(stored("k", Map.of(text, text), Object.class, Object.class))
          .isEqualTo(Map.of(text, text));
    }
  }

  @Test
  void byteArraysAndValuesPastJacksonsOwnLimitsRoundTrip() {
    byte[] bytes = new byte[1000];
    new Random(6).nextBytes(bytes);
    assertThat(stored("k", bytes, byte[].class, byte[].class)).isEqualTo(bytes);
    String longText = "x".repeat(21_000_000);
    assertThat(stored("k", longText, String.class, String.class).equals(longText)).isTrue();
    BigInteger longNumber = BigInteger.TEN.pow(5000);
    assertThat(stored("k", longNumber, BigInteger.class, BigInteger.class)).isEqualTo(longNumber);
    Map<String, List<Integer>> manyTokens =
        Map.of("numbers", IntStream.range(0, 50_000).boxed().toList());
    assertThat(stored("k", manyTokens, Object.class, Object.class).equals(manyTokens)).isTrue();
    assertThat(stored("k", null, String.class, String.class)).isNull();
  }

  @Test
  void nestingIsRefusedOnWritingIfItCouldNotBeRead() {
    Object nested = 1;
    for (int depth = 0; depth < Mappers.MAX_DEPTH; depth++) {
      nested = List.of(nested);
    }
    assertThat(stored("k", nested, Object.class, Object.class)).isEqualTo(nested);
    Object tooDeep = List.of(nested);
    assertThatThrownBy(() -> codec.encode("A value", tooDeep))
        .hasMessageContaining("nesting depth");
  }

  @Test
  void equalMapsAndSetsGiveEqualBytesWhateverTheirOrder() {
    Map<String, Set<String>> one =
        new LinkedHashMap<>(Map.of("a", new LinkedHashSet<>(List.of("x", "y"))));
    one.put("b", Set.of());
    Map<String, Set<String>> other = new LinkedHashMap<>(Map.of("b", Set.of()));
    other.put("a", new LinkedHashSet<>(List.of("y", "x")));
    assertThat(codec.encodeArguments("c", one).sameAs(codec.encodeArguments("c", other))).isTrue();
  }

  @Test
  void aValueThatDoesNotFitIsNotQuotedInTheError() {
    assertThatThrownBy(() -> codec.decode(codec.encode("", "hunter2"), Integer.class))
        .hasMessageContaining("Integer")
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }

  @Test
  void aRawValueMustBeJson() {
    assertThat(
            stored(
                "k",
                new com.fasterxml.jackson.databind.util.RawValue("[1]"),
                Object.class,
                Object.class))
        .isEqualTo(List.of(1));
    assertThatThrownBy(
            () -> codec.encode("A value", new com.fasterxml.jackson.databind.util.RawValue("[1")))
        .isInstanceOf(IllegalArgumentException.class);
  }
}
