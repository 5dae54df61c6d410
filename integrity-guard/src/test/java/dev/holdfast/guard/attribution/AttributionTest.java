package dev.holdfast.guard.attribution;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.guard.seal.FieldWriter;
import dev.holdfast.guard.seal.Hash;
import dev.holdfast.guard.seal.Link;
import dev.holdfast.guard.seal.Sealed;
import dev.holdfast.guard.seal.Sealer;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AttributionTest {
  private static final List<String> NAMES = List.of("id", "payload");
  private final Sealer sealer = Sealer.plain();
  private final Random random = new Random(11);

  private Sealed record(int payloadBytes) {
    byte[] payload = new byte[payloadBytes];
    random.nextBytes(payload);
    return sealer.seal(new Link(3, Hash.of(payload)), new FieldWriter(0).text("s").bytes(payload));
  }

  private Optional<Sealed> restore(byte[] damaged) {
    assertThat(sealer.verifies(Sealed.of(damaged))).isFalse();
    return Attribution.restore(Sealed.of(damaged), sealer, SearchBudget.DEFAULT);
  }

  private byte[] burst(Sealed original, int width) {
    byte[] bytes = original.bytes();
    int start = random.nextInt(bytes.length - width + 1);
    for (int i = 0; i < width; i++) {
      bytes[start + i] ^= (byte) (1 + random.nextInt(255));
    }
    return bytes;
  }

  @Test
  void namesTheFieldByteAndBit() {
    Sealed original = record(40);
    byte[] damaged = original.bytes();
    int position = Sealed.PREFIX_BYTES + 5 + 4 + 12;
    damaged[position] ^= 8;
    assertThat(restore(damaged)).contains(original);
    assertThat(Attribution.flips(original, Sealed.of(damaged), NAMES))
        .containsExactly(new Flip("payload", 12, 3, position));
  }

  @ParameterizedTest
  @ValueSource(ints = {400, 34_000, 1 << 20})
  void restoresAnythingWithinFourAdjacentBytes(int size) {
    Sealed original = record(size);
    for (int width = 1; width <= 4; width++) {
      assertThat(restore(burst(original, width))).contains(original);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {400, 34_000})
  void restoresTwoBitsAnywhere(int size) {
    Sealed original = record(size);
    byte[] damaged = original.bytes();
    damaged[random.nextInt(size / 2)] ^= 1;
    damaged[damaged.length - 1 - random.nextInt(size / 2)] ^= 64;
    assertThat(restore(damaged)).contains(original);
  }

  @ParameterizedTest
  @ValueSource(ints = {400, 34_000})
  @Tag("long")
  void restoresAnythingWithinEightAdjacentBytes(int size) {
    Sealed original = record(size);
    byte[] damaged = original.bytes();
    // The search runs backwards, so this is the far end of its budget.
    for (int i = 60; i < 68; i++) {
      damaged[i] ^= (byte) (1 + random.nextInt(255));
    }
    assertThat(restore(damaged)).contains(original);
  }

  @Test
  void guessesNothingAboutWiderDamage() {
    assertThat(restore(burst(record(400), 24))).isEmpty();
  }

  @Test
  void givesUpPastItsBudget() {
    Sealed damaged = Sealed.of(burst(record(400), 8));
    assertThat(Attribution.restore(damaged, sealer, new SearchBudget(100, 100))).isEmpty();
  }
}
