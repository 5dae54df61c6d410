package dev.holdfast.guard.memory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.guard.attribution.Flip;
import dev.holdfast.guard.gate.Gates;
import dev.holdfast.guard.gate.Verdict;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class GuardedValueTest {
  private static final byte[] AMOUNT = "1000".getBytes(UTF_8);

  private static Object field(Object owner, String name) throws ReflectiveOperationException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }

  private static void flip(GuardedValue value) throws ReflectiveOperationException {
    ((byte[]) field(field(value, "value"), "bytes"))[3] ^= 8;
  }

  @Test
  void aCriticalValueRefusesToBeReadAfterAFlip() throws Exception {
    GuardedValue value = GuardedValue.critical("amount", AMOUNT, Gates.DEFAULT);
    assertThat(value.read()).isEqualTo(AMOUNT);
    flip(value);
    assertThatThrownBy(value::read)
        .isInstanceOfSatisfying(
            BitFlipException.class,
            e -> assertThat(e.flips()).containsExactly(new Flip("amount", 3, 3, 3)));
  }

  @Test
  void aRegenerableValueIsDerivedAgainWithoutHalting() throws Exception {
    List<BitFlipException> heard = new ArrayList<>();
    GuardedValue value =
        GuardedValue.regenerable("amount", AMOUNT::clone, Gates.DEFAULT, heard::add);
    flip(value);
    assertThat(value.read()).isEqualTo(AMOUNT);
    assertThat(heard).hasSize(1);
    assertThat(value.inspect().verdict()).isEqualTo(Verdict.INTEGRITY_VERIFIED);
  }

  @Test
  void anExemptValuePassesAFlipAndSaysThatItWasNotChecked() throws Exception {
    GuardedValue value = GuardedValue.exempt("amount", AMOUNT);
    flip(value);
    assertThat(value.read()).asString(UTF_8).isEqualTo("1008");
    assertThat(value.inspect().verdict()).isEqualTo(Verdict.NOT_CHECKED);
  }
}
